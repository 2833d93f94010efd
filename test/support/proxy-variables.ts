// Keeps the machine's own proxy settings away from the tests' crawls.

/** An empty variable in lower case hides its upper-case twin, so a test that wants a proxy sets the lower-case one. */
export const NO_PROXIES = { http_proxy: "", https_proxy: "", all_proxy: "", no_proxy: "" };

/** For the suites that install packages, which may need the machine's proxy. */
export const LOOPBACK_DIRECT = {
  no_proxy: [process.env.no_proxy ?? process.env.NO_PROXY, "localhost,127.0.0.1,127.0.0.0/8,::1"]
    .filter(Boolean)
    .join(","),
};
