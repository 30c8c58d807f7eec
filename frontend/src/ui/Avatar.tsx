import "./Avatar.css";

export function Avatar({ name }: { name: string }) {
  return <span className="avatar" data-initial={[...name][0]?.toUpperCase()} aria-hidden />;
}
