import { Ellipsis, LoaderCircle, Lock } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { sleep } from "../api";
import { classes, isRepeatedClick, preventKeyRepeat, toastError, Visible } from "../ui";
import type { SavedButton } from "./button";
import "./buttons.css";
import { iconOf, paint } from "./look";
import { press, showButton } from "./press";

/** A touch screen may report a double tap as two single clicks, and a silent run can end between them. */
const minimumBusyMs = 500;

export function Tile({ button }: { button: SavedButton }) {
  const [busy, setBusy] = useState(false);

  function click(event: MouseEvent): void {
    if (busy || isRepeatedClick(event)) return;
    setBusy(true);
    const minimumDelay = sleep(minimumBusyMs);
    void press(button)
      .then((hasRun) => (hasRun ? minimumDelay : undefined), toastError)
      .finally(() => setBusy(false));
  }

  // Each reload of the list makes new objects, and few of a thousand differ.
  return useMemo(() => {
    const Glyph = busy ? LoaderCircle : iconOf(button.icon_name);
    return (
      <li class="buttons-tile" style={paint(button)}>
        <button
          type="button"
          class="buttons-face"
          title={button.tooltip || button.name}
          aria-busy={busy}
          onClick={click}
          onKeyDown={preventKeyRepeat}
        >
          <span class="buttons-top">
            {(busy || !button.hide_icon) && (
              <span class="buttons-chip">
                <Glyph class={busy ? "spin" : undefined} />
              </span>
            )}
            {!button.mcp_executable && (
              <span class="buttons-lock" title="Not granted" aria-hidden>
                <Lock />
              </span>
            )}
          </span>
          <strong class={button.hide_label ? "sr-only" : "truncate"}>{button.name}</strong>
        </button>
        {!button.hide_label && (
          <span class={classes("truncate hint buttons-caption", !button.tooltip && "buttons-command")}>
            {button.tooltip ? button.tooltip.slice(0, 80) : <Visible text={button.command.slice(0, 80)} />}
          </span>
        )}
        <button
          type="button"
          class="button ghost small square buttons-more"
          aria-label={`Details of ${button.name}`}
          onClick={() => showButton(button)}
        >
          <Ellipsis />
        </button>
      </li>
    );
  }, [JSON.stringify(button), busy]);
}

export const Tiles = ({ buttons }: { buttons: SavedButton[] }) => (
  <ul class="buttons-grid">
    {buttons.map((button) => (
      <Tile key={button.id} button={button} />
    ))}
  </ul>
);
