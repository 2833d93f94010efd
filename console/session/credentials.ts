// The key that calls carry. It stays in this tab unless its owner asks for more, and is never in a URL or a cookie.
export interface Credentials {
  /** Empty on a server that needs none. */
  key: string;
  /** The tenant that the cluster's administrator acts for; empty for the key's own. */
  tenant: string;
}

const [KEY, TENANT] = ["spinneret-key", "spinneret-tenant"];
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
    sessionStorage.setItem(KEY, key);
    current.key = key;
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
