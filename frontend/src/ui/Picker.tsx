import { Menu } from "@base-ui/react/menu";
import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import "./Popup.css";

export interface Choice<Value> {
  value: Value;
  name: string;
  hint?: string | null;
}

interface Frame {
  label: string;
  icon: LucideIcon;
}

function Dropdown({
  label,
  icon: Icon,
  shown,
  children,
}: Frame & { shown: string; children: ReactNode }) {
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger className="button" data-variant="chip" aria-label={`${label}: ${shown}`}>
        <Icon />
        <span className="one-line">{shown}</span>
        <ChevronDown />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner align="start" sideOffset={4}>
          <Menu.Popup className="menu popup">{children}</Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}

function Wording({ name, hint }: Choice<unknown>) {
  return (
    <span className="grow">
      {name}
      {hint && <span className="block muted small">{hint}</span>}
    </span>
  );
}

interface OneProps<Value> extends Frame {
  choices: Choice<Value>[];
  value: Value;
  onChange: (value: Value) => void;
}

export function PickOne<Value>({ choices, value, onChange, ...frame }: OneProps<Value>) {
  return (
    <Dropdown {...frame} shown={choices.find((choice) => choice.value === value)?.name ?? ""}>
      <Menu.RadioGroup value={value} onValueChange={onChange}>
        {choices.map((choice) => (
          <Menu.RadioItem key={choice.name} className="option" value={choice.value} closeOnClick>
            <Wording {...choice} />
            <Menu.RadioItemIndicator keepMounted render={<Check />} />
          </Menu.RadioItem>
        ))}
      </Menu.RadioGroup>
    </Dropdown>
  );
}

interface ManyProps extends Frame {
  choices: Choice<string>[];
  values: string[];
  /** What it says while nothing is picked. */
  none: string;
  onChange: (values: string[]) => void;
}

export function PickMany({ choices, values, none, onChange, ...frame }: ManyProps) {
  const toggle = (value: string, isOn: boolean) =>
    onChange(isOn ? [...values, value] : values.filter((other) => other !== value));
  return (
    <Dropdown {...frame} shown={values.join(", ") || none}>
      {choices.map((choice) => (
        <Menu.CheckboxItem
          key={choice.value}
          className="option"
          checked={values.includes(choice.value)}
          onCheckedChange={(isOn) => toggle(choice.value, isOn)}
        >
          <Wording {...choice} />
          <Menu.CheckboxItemIndicator keepMounted render={<Check />} />
        </Menu.CheckboxItem>
      ))}
    </Dropdown>
  );
}
