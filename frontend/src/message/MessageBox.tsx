import { useMutation } from "@tanstack/react-query";
import { ArrowUp, ImagePlus, X } from "lucide-react";
import {
  type DragEvent,
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  useRef,
  useState,
} from "react";
import type { Image, Message } from "../api/schema";
import { Button } from "../ui/Button";
import { onSubmit } from "../ui/form";
import { ErrorNotice } from "../ui/Notice";
import { useDraft } from "../ui/useDraft";
import { MOD_KEY } from "../ui/useKeys";
import { IMAGE_TYPES, readImage } from "./images";
import { Picture } from "./Picture";
import "./MessageBox.css";

interface Props {
  label: string;
  placeholder: string;
  /** What the button says. */
  verb: string;
  /** Names the draft, which outlives a reload. */
  draft: string;
  send: (message: Message) => Promise<unknown>;
  /** Whether it may be sent empty. */
  optional?: boolean;
  textOnly?: boolean;
  ref?: Ref<HTMLTextAreaElement>;
  /** Further controls. */
  children?: ReactNode;
}

/** Text and images for an agent. Nothing is cleared until the server has taken it. */
export function MessageBox({
  label,
  placeholder,
  verb,
  draft,
  send,
  optional,
  textOnly,
  ref,
  children,
}: Props) {
  const [text, setText] = useDraft(draft, "");
  const [images, setImages] = useState<Image[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const attach = useMutation({
    mutationFn: (files: File[]) => Promise.all(files.map(readImage)),
    onSuccess: (added) => setImages((earlier) => [...earlier, ...added]),
  });
  const post = useMutation({
    mutationFn: () => send({ text: text.trim(), images: textOnly ? [] : images }),
    onMutate: () => attach.reset(),
    onSuccess() {
      setText("");
      setImages([]);
    },
  });
  const isEmpty = !optional && !text.trim();
  const busy = post.isPending || attach.isPending;

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (event.key === "Escape") event.currentTarget.blur();
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
      event.currentTarget.form?.requestSubmit();
  }

  function take(event: Pick<DragEvent, "preventDefault">, { files }: DataTransfer) {
    if (textOnly || files.length === 0) return;
    event.preventDefault();
    attach.mutate([...files]);
  }

  return (
    <form
      className="stack tight"
      aria-label={label}
      onSubmit={onSubmit(() => !isEmpty && !busy && post.mutate())}
    >
      <ErrorNotice error={attach.error ?? post.error} />
      <div className="message-box">
        <textarea
          ref={ref}
          aria-label={label}
          placeholder={placeholder}
          value={text}
          readOnly={post.isPending}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => take(event, event.clipboardData)}
          onDrop={(event) => take(event, event.dataTransfer)}
        />
        {!textOnly && images.length > 0 && (
          <ul className="attachments row wrap">
            {images.map((image, index) => (
              <li key={index}>
                <Picture image={image} name={`image ${index + 1}`} />
                <Button
                  icon={X}
                  aria-label={`Remove image ${index + 1}`}
                  onClick={() => setImages(images.toSpliced(index, 1))}
                />
              </li>
            ))}
          </ul>
        )}
        <div className="message-controls">
          {children}
          {!textOnly && (
            <Button
              variant="quiet"
              icon={ImagePlus}
              aria-label="Attach images"
              title="Attach images"
              onClick={() => picker.current?.click()}
            />
          )}
          <input
            ref={picker}
            type="file"
            hidden
            multiple
            accept={IMAGE_TYPES.join()}
            onChange={({ target }) => {
              attach.mutate([...(target.files ?? [])]);
              target.value = "";
            }}
          />
          <Button
            type="submit"
            variant="primary"
            icon={ArrowUp}
            title={`${MOD_KEY} Enter`}
            busy={busy}
            disabled={isEmpty}
          >
            {verb}
          </Button>
        </div>
      </div>
    </form>
  );
}
