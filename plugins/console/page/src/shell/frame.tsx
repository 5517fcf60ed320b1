// What surrounds every page of someone who is signed in.
import { Compass } from "lucide-preact";
import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { answer, connected, hasRole, messageOf, ownApproval, session, waiting } from "../api";
import { pages, type PageEntry, type PageProps } from "../pages";
import { href, route } from "../router";
import { ApprovalCard, Button, Dialog, Empty, Notice, Page, toastError } from "../ui";
import { DetachedCalls } from "./detached_calls";
import { Navigation } from "./navigation";

const loaded = new Map<PageEntry, ComponentType<PageProps>>();

function LazyPage({ page, path }: PageProps & { page: PageEntry }) {
  const [View, setView] = useState(() => loaded.get(page));
  const [loadFailure, setLoadFailure] = useState<unknown>();
  const [crash] = useErrorBoundary(reportError) as [unknown, unknown];
  useEffect(() => {
    page.load().then((module) => {
      loaded.set(page, module.default);
      setView(() => module.default);
    }, setLoadFailure);
  }, []);
  const failure = crash ?? loadFailure;
  if (!failure) return View ? <View path={path} /> : null;
  return (
    <Page title={page.title}>
      <Notice tone="bad" action={<Button onClick={() => location.reload()}>Reload</Button>}>
        This page could not be shown: {messageOf(failure)}
      </Notice>
    </Page>
  );
}

/** The card of a call that was made in this tab. Closing it rejects the call. */
function OwnApproval() {
  const approval = ownApproval.value;
  if (!approval) return null;
  return (
    <Dialog key={approval.id} title="Approve this?" onClose={() => void answer(approval, "reject").catch(toastError)}>
      <ApprovalCard approval={approval} />
    </Dialog>
  );
}

export function Frame() {
  const shown = pages.filter((page) => page.appears());
  const [name, ...path] = route.value;
  const current = name ? shown.find((page) => page.name === name) : shown[0];
  const count = waiting.value.length;
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${current ? `${current.title} · ` : ""}toolhost`;
  }, [count, current]);

  return (
    <div class="frame">
      <Navigation pages={shown} current={current} />
      <main key={current?.name} tabIndex={0}>
        {!connected.value && <Notice tone="warn">toolhost does not answer. Trying again…</Notice>}
        {session.value?.paused && (
          <Notice
            tone="warn"
            action={hasRole("admin") && current?.name !== "settings" && <a href={href("settings")}>Settings</a>}
          >
            toolhost is paused: it refuses all tool calls.
          </Notice>
        )}
        <DetachedCalls />
        {current ? (
          <LazyPage page={current} path={path} />
        ) : (
          <Page title="Not available">
            <Empty icon={Compass} title="There is no such page for you">
              {session.value?.paused
                ? "Pages that call tools come back when toolhost resumes."
                : "Its plugin may be off, or your role may not include it."}
            </Empty>
          </Page>
        )}
      </main>
      <OwnApproval />
    </div>
  );
}
