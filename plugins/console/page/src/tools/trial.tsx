import { Play } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { callToolRaw, type Tool, type ToolResult } from "../api";
import {
  argumentsFrom,
  Badge,
  Button,
  Card,
  Code,
  EffectBadge,
  Notice,
  SchemaForm,
  useSubmit,
  type Typed,
} from "../ui";

function Block({ block }: { block: ToolResult["content"][number] }) {
  const { type, text, data, mimeType } = block;
  if (type === "image") return <img src={`data:${mimeType};base64,${data}`} alt="What the tool returned" />;
  if (data !== undefined) return <p class="muted">A block of {mimeType}, which this page cannot play.</p>;
  return <Code>{text ?? JSON.stringify(block, null, 2)}</Code>;
}

function Result({ result: { isError, structuredContent, content } }: { result: ToolResult }) {
  const card = useRef<HTMLDivElement>(null);
  useEffect(() => void card.current?.scrollIntoView({ block: "nearest" }), []);
  const json = structuredContent === undefined ? undefined : JSON.stringify(structuredContent, null, 2);
  // The last text of a structured result only repeats it.
  const repeated = json && content.findLast(({ text }) => text?.startsWith("{"));
  return (
    <div ref={card}>
      <Card title="Result" actions={isError ? <Badge tone="bad">Failed</Badge> : <Badge tone="good">Done</Badge>}>
        {content.map((block) => block !== repeated && <Block block={block} />)}
        {json && <Code>{json}</Code>}
        {!json && content.length === 0 && <p class="muted">The tool returned nothing.</p>}
      </Card>
    </div>
  );
}

/** A tool's form, and what its last call returned. Leaving cancels a read; any other call continues. */
export function Trial({ tool }: { tool: Tool }) {
  const [typed, setTyped] = useState<Typed>({});
  const [result, setResult] = useState<ToolResult>();
  const call = useRef(new AbortController());
  const [unmount] = useState(() => new AbortController());
  const isRead = tool.effect === "read";
  useEffect(() => () => (isRead ? call.current : unmount).abort(), []);
  const { busy, error, submit } = useSubmit(async () => {
    setResult(undefined);
    call.current = new AbortController();
    const { signal } = call.current;
    const options = isRead ? { signal } : { stopSignal: signal, disconnectSignal: unmount.signal };
    setResult(await callToolRaw(tool.name, argumentsFrom(tool.input_schema, typed), options));
  });

  const marks = (
    <>
      <EffectBadge effect={tool.effect} />
      <Badge>{tool.role}</Badge>
    </>
  );
  return (
    <>
      <Card title={tool.name} actions={marks}>
        <p class="muted tools-description">{tool.description}</p>
        <form class="stack" onSubmit={submit}>
          <div class="tools-fields">
            <SchemaForm schema={tool.input_schema} value={typed} onChange={setTyped} />
          </div>
          {error && <Notice tone="bad">{error}</Notice>}
          <div class="row">
            <Button submit variant="primary" icon={Play} busy={busy}>
              Call
            </Button>
            {busy && <Button onClick={() => call.current.abort()}>Stop</Button>}
          </div>
        </form>
      </Card>
      {result && <Result result={result} />}
    </>
  );
}
