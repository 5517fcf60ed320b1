import { LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { classes } from "./format";
import { toastError } from "./toast";

export type Icon = LucideIcon;

export interface ButtonProps {
  variant?: "primary" | "danger" | "ghost";
  small?: boolean;
  icon?: Icon;
  /** The name for screen readers, and the tooltip. A button without text needs one. */
  label?: string;
  /** Submits its form. */
  submit?: boolean;
  disabled?: boolean;
  busy?: boolean;
  /** Acts on every click of a double-click, as a keyboard key does. */
  repeatable?: boolean;
  class?: string;
  /** While its promise is pending the button is busy, and a failure becomes a toast. */
  onClick?: () => unknown;
  children?: ComponentChildren;
}

/** The second click of a double-click would repeat an action, or hit whatever control has replaced the first. */
export const isRepeatedClick = (event: MouseEvent): boolean => event.detail > 1;

/** For onKeyDown: a held Enter key would click repeatedly. */
export function preventKeyRepeat(event: KeyboardEvent): void {
  if (event.repeat && event.key === "Enter") event.preventDefault();
}

export function Button({ variant, small, icon, label, submit, disabled, onClick, children, ...rest }: ButtonProps) {
  const [pending, setPending] = useState(false);
  const busy = pending || rest.busy;
  const Glyph = busy ? LoaderCircle : icon;

  function click(event: MouseEvent): void {
    if (busy || (isRepeatedClick(event) && !rest.repeatable)) return event.preventDefault();
    const outcome = onClick?.();
    if (!(outcome instanceof Promise)) return;
    setPending(true);
    void outcome.catch(toastError).finally(() => setPending(false));
  }

  return (
    <button
      type={submit ? "submit" : "button"}
      class={classes("button", variant, small && "small", !children && "square", rest.class)}
      aria-label={label}
      title={label}
      aria-busy={busy}
      disabled={disabled}
      onClick={click}
      onKeyDown={rest.repeatable ? undefined : preventKeyRepeat}
    >
      {Glyph && <Glyph class={busy ? "spin" : undefined} />}
      {children}
    </button>
  );
}

export const IconButton = (props: ButtonProps & { icon: Icon; label: string }) => <Button variant="ghost" {...props} />;
