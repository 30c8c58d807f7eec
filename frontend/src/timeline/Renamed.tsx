import { diffWordsWithSpace } from "diff";

/** One name, with what went and what came marked in it. */
export default function Renamed({ from, to }: { from: string; to: string }) {
  return diffWordsWithSpace(from, to).map(({ value, added, removed }, index) => {
    const Tag = added ? "ins" : removed ? "del" : "span";
    return (
      <Tag key={index}>
        {value}
        <wbr />
      </Tag>
    );
  });
}
