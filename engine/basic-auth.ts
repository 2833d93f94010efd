import { unescape } from "node:querystring";

export interface Login {
  user: string;
  password: string;
}

export function loginOf({ username, password }: URL): Login | null {
  return username || password ? { user: unescape(username), password: unescape(password) } : null;
}

export function basicAuthorization({ user, password }: Login): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
}
