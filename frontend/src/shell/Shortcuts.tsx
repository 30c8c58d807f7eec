import { Dialog } from "../ui/Dialog";
import { MOD_KEY } from "../ui/useKeys";
import { usePlaces } from "./places";
import "./Shortcuts.css";

export function Keys({ keys }: { keys: string }) {
  return (
    <span className="keys">
      {keys.split(" ").map((key) => (
        <kbd key={key}>{key}</kbd>
      ))}
    </span>
  );
}

export default function Shortcuts({ onClose }: { onClose: () => void }) {
  const shortcuts = [
    { name: "Search and commands", keys: `${MOD_KEY} k` },
    { name: "New session", keys: "c" },
    { name: "Send a message", keys: `${MOD_KEY} Enter` },
    { name: "Search the sessions' list", keys: "/" },
    { name: "Next and previous row", keys: "j k" },
    ...usePlaces().map(({ name, keys }) => ({ name: `Go to ${name}`, keys })),
  ];
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="stack">
        {shortcuts.map(({ name, keys }) => (
          <div key={name} className="row">
            <dt className="grow">{name}</dt>
            <dd>
              <Keys keys={keys} />
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
