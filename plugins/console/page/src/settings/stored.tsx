// toolhost's own settings. A change goes to the store; a key that the config file sets is locked.
import { Lock } from "lucide-preact";
import { api, changes, post, useQuery, type Query } from "../api";
import { Badge, toastError } from "../ui";

export interface Setting {
  key: string;
  value: unknown;
  locked: boolean;
  /** Why a rule has no effect. */
  warning?: string;
}

export interface PluginState {
  name: string;
  version?: string;
  state: "running" | "services only" | "off" | "failed";
  isolated: boolean;
  tools: number;
  path?: string;
  error?: string;
}

export interface Setup {
  settings: Setting[];
  plugins: PluginState[];
}

export const useSetup = (): Query<Setup> => useQuery((signal) => api<Setup>("settings", { signal }), [], { on: [] });

export const settingIn = ({ settings }: Setup, key: string): Setting | undefined =>
  settings.find((setting) => setting.key === key);

/** Without a value, it returns to its default. The feed then brings the new state. */
export const store = (key: string, value?: unknown): Promise<unknown> => post("setting", { key, value });

/** For a control's onChange. After a failure, loading the settings again puts the control back. */
export function storeOrTell(key: string, value: unknown): void {
  store(key, value).catch((error: unknown) => {
    toastError(error);
    changes.setup.value++;
  });
}

export function Locked({ setting }: { setting?: Setting }) {
  if (!setting?.locked) return null;
  return (
    <Badge>
      <Lock /> Set in the config file
    </Badge>
  );
}
