import { OutsideLink } from "../ui/OutsideLink";

/** A link to a pull request, whose address its forge gave. */
export function PullLink({ url }: { url: string }) {
  const [, owner, name, number] = /([^/]+)\/([^/]+)\/pulls?\/(\d+)$/.exec(url) ?? [];
  const text = number ? `${owner}/${name}#${number}` : url;
  return <OutsideLink href={url}>{text}</OutsideLink>;
}
