import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { useEffect, useRef, useState } from "preact/hooks";
import { changes, messageOf } from "../api";
import { Button, Checkbox, Notice } from "../ui";
import { wire } from "./wire";

const theme = {
  background: "#121319",
  foreground: "#e4e6ee",
  cursor: "#e4e6ee",
  selectionBackground: "#7d86b955",
  red: "#ff7d85",
  green: "#5cd68f",
  yellow: "#f0c36a",
  blue: "#7db4ff",
  magenta: "#cba0ff",
  cyan: "#52d3c6",
};

/** What a phone's keyboard lacks. */
const keys = { Esc: "\x1b", Tab: "\t", "^C": "\x03", "^D": "\x04", "←": "D", "↓": "B", "↑": "A", "→": "C" };

/** Whether a key is for the program. Ctrl-C copies a selection, and Ctrl-F6 is the keyboard's way out. */
function isForProgram(screen: Terminal, { ctrlKey, key }: KeyboardEvent): boolean {
  if (ctrlKey && key === "F6") document.querySelector<HTMLElement>(".terminal-foot input")?.focus();
  return !(ctrlKey && (key === "F6" || (key === "c" && screen.hasSelection())));
}

export function Screen({ id }: { id: string }) {
  const box = useRef<HTMLDivElement>(null);
  const terminal = useRef<Terminal | null>(null);
  const [end, setEnd] = useState<{ note?: string; error?: string }>({});
  const [attempt, setAttempt] = useState(0);
  const [spoken, setSpoken] = useState(false);

  useEffect(() => {
    if (!box.current) return;
    const { fontFamily } = getComputedStyle(box.current);
    const screen = new Terminal({
      theme,
      fontFamily,
      fontSize: 13,
      lineHeight: 1.2,
      scrollback: 5000,
      minimumContrastRatio: 4.5,
    });
    const fit = new FitAddon();
    screen.loadAddon(fit);
    screen.attachCustomKeyEventHandler((event) => isForProgram(screen, event));
    screen.open(box.current);
    fit.fit();
    screen.focus();
    terminal.current = screen;
    const sizes = new ResizeObserver(() => fit.fit());
    sizes.observe(box.current);

    const abort = new AbortController();
    setEnd({});
    wire(id, screen, abort.signal).then(
      (code) => setEnd({ note: code === undefined ? "It has ended." : `It has ended with exit code ${code}.` }),
      (error) => abort.signal.aborted || setEnd({ error: messageOf(error) }),
    );
    return () => {
      abort.abort();
      sizes.disconnect();
      screen.dispose();
    };
  }, [id, attempt]);

  // The job outlasts a restart of the server, or a lost connection.
  useEffect(() => void (end.error && setAttempt(attempt + 1)), [changes.setup.value]);

  useEffect(() => {
    if (terminal.current) terminal.current.options.screenReaderMode = spoken;
  }, [spoken, attempt]);

  function press(key: string): void {
    const arrow = terminal.current?.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
    terminal.current?.input(/[A-D]/.test(key) ? arrow + key : key);
    terminal.current?.focus();
  }

  return (
    <>
      <div class="terminal-screen grow">
        <div class="mono" ref={box} />
      </div>
      {end.note && <Notice>{end.note}</Notice>}
      {end.error && (
        <Notice
          tone="bad"
          action={
            <Button small onClick={() => setAttempt(attempt + 1)}>
              Reconnect
            </Button>
          }
        >
          {end.error}
        </Notice>
      )}
      <div class="terminal-keys phone-only">
        {Object.entries(keys).map(([name, key]) => (
          <Button key={name} small repeatable onClick={() => press(key)}>
            {name}
          </Button>
        ))}
      </div>
      <div class="row terminal-foot">
        <p class="hint grow desktop-only">
          Keys are not audited; what appears here is kept in the job's log. Ctrl-F6 leaves the terminal.
        </p>
        <Checkbox label="Screen reader" value={spoken} onChange={setSpoken} />
      </div>
    </>
  );
}
