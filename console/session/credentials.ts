// The key that calls carry. It stays in this tab unless its owner asks for more, and is never in a URL or a cookie.
export interface Credentials {
  /** Empty on a server that needs none. */
  key: string;
  /** The tenant that the cluster's administrator acts for; empty for the key's own. */
  tenant: string;
}

const [KEY, TENANT] = ["spinneret-key", "spinneret-tenant"];
/** Every unsaved draft is kept in the tab under a name that begins so. */
const DRAFT = "spinneret-draft";
const DRAFTER = "spinneret-author";
const listeners = new Set<() => void>();

function stored(): Credentials {
  return {
    key: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) ?? "",
    tenant: sessionStorage.getItem(TENANT) ?? "",
  };
}

let current = stored();

function announce(): void {
  current = stored();
  for (const listener of listeners) listener();
}

function forget(): void {
  localStorage.removeItem(KEY);
  for (const name of [KEY, TENANT]) sessionStorage.removeItem(name);
}

function dropDrafts(): void {
  for (const name of Object.keys(sessionStorage)) if (name.startsWith(DRAFT)) sessionStorage.removeItem(name);
}

// Signing out of a remembered key holds for every tab that has it.
window.addEventListener("storage", () => stored().key === current.key || announce());

export const credentials = {
  get: (): Credentials => current,
  subscribe: (listener: () => void): (() => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  },
  signIn(key: string, remember: boolean): void {
    forget();
    (remember ? localStorage : sessionStorage).setItem(KEY, key);
    announce();
  },
  /** Goes on under a key without showing the page anew, for the moment in which that key is on display. */
  adopt(key: string): void {
    (current.key && localStorage.getItem(KEY) === current.key ? localStorage : sessionStorage).setItem(KEY, key);
    // The same person goes on, so the drafts pass to the new key.
    sessionStorage.setItem(DRAFTER, `key:${key.split("_")[1]}`);
    current.key = key;
  },
  /** Goes on under the same person's next OIDC token, without showing the page anew. */
  renew(key: string): void {
    sessionStorage.setItem(KEY, key);
    current.key = key;
  },
  /** Before anything is shown to `actor`. Drafts may hold credentials, so those of anyone else go. */
  admit(actor: string): void {
    if (sessionStorage.getItem(DRAFTER) !== actor) dropDrafts();
    sessionStorage.setItem(DRAFTER, actor);
  },
  /** Who was last admitted. Text that is kept in the browser's history is signed with it, and shown to nobody else. */
  author: (): string | null => sessionStorage.getItem(DRAFTER),
  /** A stored key that is refused never works again. The holder of an expired OIDC token may come back. */
  refused(key: string): void {
    if (key === current.key && key.startsWith("spk_")) dropDrafts();
  },
  actFor(tenant: string): void {
    sessionStorage.setItem(TENANT, tenant);
    announce();
  },
  /** Unsaved drafts go too, since they may hold credentials. */
  signOut(): void {
    forget();
    sessionStorage.clear();
    announce();
  },
};
