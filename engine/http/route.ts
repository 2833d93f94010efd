import type { Socket } from "node:net";
import { buildConnector } from "undici";
import { endpointOf, loginHeaders, type ProxyAddress } from "../proxy/address.ts";
import { forwardRefusal } from "../proxy/blame.ts";
import { dialPlain, dialTunnel } from "../proxy/dial.ts";
import type { Outgoing, Receiver } from "./transport.ts";

/** Opens one socket, on which the origin's HTTP can be spoken. The function it returns closes it, at any stage. */
export type Opener = (onOpen: (socket: Socket) => void, onError: (error: unknown) => void) => () => void;

/** undici's types leave out that its connector returns the socket. */
type Connector = (...args: Parameters<buildConnector.connector>) => Socket;

/** Straight to the origin, or over `tunnel` if there is one. */
export function opener(origin: string, connector: buildConnector.connector, tunnel?: Socket): Opener {
  const url = new URL(origin);
  const { host, protocol, port } = url;
  const address = { host, hostname: endpointOf(url).host, protocol, port, httpSocket: tunnel };
  return (onOpen, onError) => {
    const socket = (connector as Connector)(address, (error, open) => (error ? onError(error) : onOpen(open)));
    return () => socket.destroy();
  };
}

export function proxyOpener(origin: string, proxy: ProxyAddress, ca: string | undefined, allowH2: boolean): Opener {
  const url = new URL(origin);
  const secure = url.protocol === "https:";
  return (onOpen, onError) => {
    const dialing = new AbortController();
    let close = (): void => {};
    (secure ? dialTunnel : dialPlain)(proxy, endpointOf(url), { signal: dialing.signal, ca })
      .then((socket) => {
        close = () => socket.destroy();
        if (dialing.signal.aborted) return close();
        if (!secure) return onOpen(socket);
        // No TLS session is resumed, since that would show the site that two proxies carry one client.
        const connector = buildConnector({ ca, timeout: 0, allowH2, maxCachedSessions: 0 });
        const closeTls = opener(origin, connector, socket)(onOpen, onError);
        close = () => {
          closeTls();
          socket.destroy();
        };
      })
      .catch(onError);
    return () => {
      dialing.abort();
      close();
    };
  };
}

/** Whether the proxy takes the requests themselves, and not a tunnel that carries them. */
export function forwards(proxy: ProxyAddress, url: URL): boolean {
  return proxy.kind !== "socks5" && url.protocol === "http:";
}

export function forwardedRequest(request: Outgoing, origin: string, proxy: ProxyAddress): Outgoing {
  const headers = new Map([...request.headers, ...Object.entries(loginHeaders(proxy))]);
  return { ...request, path: origin + request.path, headers };
}

/** Turns an answer that the proxy made up itself into a failure, so that it is not taken for the page. */
export function forwardedReceiver(receiver: Receiver, proxy: ProxyAddress): Receiver {
  return {
    onHead(head) {
      const refusal = forwardRefusal(proxy, head.status, head.headers);
      if (refusal) receiver.onError(refusal);
      else receiver.onHead(head);
    },
    onData: (piece) => receiver.onData(piece),
    onEnd: () => receiver.onEnd(),
    onError: (error) => receiver.onError(error),
  };
}
