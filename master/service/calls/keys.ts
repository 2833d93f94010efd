import { DEFAULT_TENANT } from "../../../engine/store.ts";
import { type ApiKey, ROLES, type Role } from "../../../engine/tenancy.ts";
import type { CreateKeyRequest, Key } from "../../../proto/messages.ts";
import { quote, refuse } from "../../../spider/task/problem.ts";
import { NotFoundError } from "../../inspector.ts";
import { limitOf, pageOf } from "../../paging.ts";
import { timeOf } from "../../reports.ts";
import { ForbiddenError, type Service } from "../call.ts";
import type { Methods, Scope } from "../methods.ts";

const BATCH = 1000;

export function keyCalls(methods: Methods): Pick<Service, "createKey" | "listKeys" | "revokeKey"> {
  return {
    async createKey(request, call) {
      // The token goes round the reply that is kept for repeats.
      let token = "";
      const create = methods.changing("createKey", async (scope, asked: CreateKeyRequest) => {
        const made = await scope.store.keys.add(readKey(scope, asked));
        token = made.token;
        return report(made.key);
      });
      const key = await create(request, call);
      return { key, token };
    },
    listKeys: methods.reading(async (scope, paging) => {
      const limit = limitOf(paging);
      const found: Key[] = [];
      for await (const key of visibleKeys(scope, paging.cursor)) if (found.push(report(key)) === limit) break;
      const [keys, next] = pageOf(found, limit, ({ id }) => id);
      return { keys, next_cursor: next };
    }),
    revokeKey: methods.changing("revokeKey", async (scope, { id }) => {
      if (!id) refuse(["id"], "give the id of a key");
      // Ids are listed in order, so it is among the first that follow its own beginning.
      for await (const key of visibleKeys(scope, id.slice(0, -1))) {
        if (key.id > id) break;
        if (key.id === id) return report((await scope.store.keys.revoke(scope.tenant, id)) ?? key);
      }
      // It is not quoted, since it may be a whole token.
      const hint = scope.role === "cluster_admin" ? `; name its tenant, if that is not "${scope.tenant}"` : "";
      throw new NotFoundError(`there is no key with this id${hint}`);
    }),
  };
}

function isAbove(role: Role, other: Role): boolean {
  return ROLES.indexOf(role) > ROLES.indexOf(other);
}

function readKey(scope: Scope, { role: asked, note }: CreateKeyRequest): Pick<ApiKey, "tenant" | "role" | "note"> {
  const { tenant } = scope;
  const role = ROLES.find((known) => known === asked);
  if (!role) refuse(["role"], `${quote(asked)} is none of ${ROLES.join(", ")}`);
  if (isAbove(role, scope.role)) throw new ForbiddenError(`the role ${scope.role} cannot make a key for ${role}`);
  if (role === "cluster_admin" && tenant !== DEFAULT_TENANT)
    refuse(["role"], `a cluster_admin key reaches every tenant, and is made for the tenant "${DEFAULT_TENANT}"`);
  if (!/^[^\p{Cc}\p{Cs}]{0,200}$/u.test(note)) refuse(["note"], "must be one line of at most 200 characters");
  return { tenant, role, note };
}

/** A key above the caller's role is as one that does not exist. */
async function* visibleKeys({ store, tenant, role }: Scope, after: string): AsyncGenerator<ApiKey> {
  for (let cursor: string | undefined = after; cursor !== undefined; ) {
    const keys: ApiKey[] = await store.keys.list(tenant, { after: cursor, limit: BATCH });
    yield* keys.filter((key) => !isAbove(key.role, role));
    cursor = keys[BATCH - 1]?.id;
  }
}

function report({ id, tenant, role, note, createdAt, revokedAt }: ApiKey): Key {
  return { id, tenant, role, note, created_at: timeOf(createdAt), revoked_at: timeOf(revokedAt) };
}
