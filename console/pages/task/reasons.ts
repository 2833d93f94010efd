// The ledger's reasons in plain words: English, then Chinese. It imports nothing, so a test can hold it to the docs.
type Words = [english: string, chinese: string];

// biome-ignore format: one line a reason
const REASONS = new Map<string, Words>(Object.entries({
  unchanged: ["The site said that it has not changed, so its earlier items were kept.", "网站表示页面未变，沿用了之前的数据。"],
  out_of_scope: ["Its host is not among the seeds' hosts or allowed_domains.", "其主机不属于种子所在的主机，也不在 allowed_domains 中。"],
  not_allowed: ["It fits none of allow_patterns.", "不符合 allow_patterns 中的任何一项。"],
  denied: ["It fits one of deny_patterns.", "命中了 deny_patterns 中的一项。"],
  max_depth: ["It is more links away from a seed than max_depth allows.", "与种子相隔的链接层数超过了 max_depth。"],
  max_pages: ["The run had reached max_pages.", "运行已达到 max_pages 上限。"],
  url_too_long: ["The URL has over 8,192 characters, or its host name over 253.", "URL 超过 8,192 个字符，或主机名超过 253 个字符。"],
  robots: ["The site's robots.txt forbids it.", "网站的 robots.txt 禁止抓取。"],
  logout: ["It looks as if it would end the task's session. allow_actions lets it through.", "该 URL 看起来会导致退出登录。可用 allow_actions 放行。"],
  action: ["The task has credentials, and the link looks as if it would change something on the site. allow_actions lets it through.", "任务带有凭据，而该链接看起来会改动网站上的内容。可用 allow_actions 放行。"],
  trap: ["Pages like it showed nothing new, as in an endless calendar. allow_traps lets it through.", "同类页面没有任何新内容，如无尽的日历。可用 allow_traps 放行。"],
  not_canonical: ["It names another URL as its canonical one, and respect_canonical is true.", "它把另一个 URL 指定为规范地址，且 respect_canonical 为 true。"],
  noindex: ["It asks not to be indexed, and respect_robots_meta is true.", "它要求不被索引，且 respect_robots_meta 为 true。"],
  hook_skipped: ["The pre_request hook skipped it.", "被 pre_request 钩子跳过。"],
  already_stored: ["An earlier run stored its items, and reload is false.", "之前的运行已保存其数据，且 reload 为 false。"],
  end_of_pages: ["Paging ended here: the page is missing, or repeats the one before.", "翻页到此结束：该页不存在，或与上一页相同。"],
  not_archived: ["The archive that was re-extracted has no response to it.", "重新提取所用的存档中没有它的响应。"],
  redirect_not_followed: ["It redirects, and follow_redirects is false.", "它会重定向，而 follow_redirects 为 false。"],
  unsupported_content: ["Its rule cannot read that kind of content.", "对应的规则无法读取这类内容。"],
  http_401: ["The site asks for a login (401).", "网站要求登录（401）。"],
  http_403: ["The site refused access (403).", "网站拒绝访问（403）。"],
  http_404: ["The site has no such page (404).", "网站上没有此页面（404）。"],
  http_410: ["The site has removed the page for good (410).", "网站已永久移除此页面（410）。"],
  http_429: ["The site said that requests come too fast (429). A lower rate_limit may help.", "网站表示请求过快（429），可尝试调低 rate_limit。"],
  dns: ["The host's name could not be resolved.", "无法解析主机名。"],
  connection_refused: ["The host refused the connection.", "主机拒绝了连接。"],
  connection_lost: ["The connection broke before the whole answer came.", "尚未收到完整响应，连接就中断了。"],
  tls: ["No secure connection could be made, as with a bad certificate.", "无法建立安全连接，例如证书无效。"],
  bad_response: ["The answer was not valid HTTP, or could not be decoded.", "响应不是有效的 HTTP，或无法解码。"],
  address_refused: ["The address guard refused the host, or all the task's proxies. An operator can allow it under [egress].", "地址防护拒绝了该主机或任务的全部代理。运维人员可在 [egress] 中放行。"],
  timeout: ["No whole answer came within the task's timeout.", "在任务的 timeout 内没有收到完整响应。"],
  fetch_error: ["It could not be fetched; its detail says why.", "抓取失败，原因见详情。"],
  redirect_loop: ["Its redirects went on too long, or in a circle.", "重定向次数过多或陷入循环。"],
  bad_redirect: ["It redirects to something that is no http(s) URL.", "重定向的目标不是 http(s) URL。"],
  robots_unavailable: ["The host's robots.txt kept answering 5xx or 429, so nothing was fetched.", "该主机的 robots.txt 持续返回 5xx 或 429，因此未抓取。"],
  retry_after: ["The host asked for a pause too long to wait for. Retry when it is over.", "主机要求暂停的时间过长。可在暂停结束后重试。"],
  host_down: ["The host kept failing, and was given up. Retry when it is back.", "主机持续出错，已被放弃。可在其恢复后重试。"],
  archive_damaged: ["The blob store has lost the archived response.", "对象存储中已找不到存档的响应。"],
  blocked: ["The site answered with a block page.", "网站返回了拦截页面。"],
  login_failed: ["The task's login did not succeed, or its credentials no longer open the page.", "任务未能登录成功，或其凭据已无法打开该页面。"],
  no_chrome: ["The page needs its scripts, and there is no Chrome that the task may use.", "页面需要执行脚本，但没有可供任务使用的 Chrome。"],
  page_crashed: ["The page brought its Chrome tab down.", "页面导致 Chrome 标签页崩溃。"],
  browser_crashed: ["Browsers kept dying while they had the page open.", "打开此页面时浏览器反复崩溃。"],
  action_failed: ["A Chrome action could not be done, as when its element is missing.", "无法执行某个 Chrome 动作，例如找不到目标元素。"],
  missing_field: ["A required field was not found. The page's links were still followed.", "没有找到必填字段。页面上的链接仍会继续跟进。"],
  empty_page: ["It no longer gives the values or links that it should. What it had is held back.", "页面不再提供应有的值或链接，其原有数据已暂缓处理。"],
  too_large: ["The body is over max_body_size, or the page or an item is past a limit of size.", "响应体超过 max_body_size，或页面、数据超出了大小限制。"],
  too_deep: ["The page is nested too deeply.", "页面嵌套过深。"],
  bad_json: ["The body is not valid JSON.", "响应体不是有效的 JSON。"],
  bad_sitemap: ["The body is not a sitemap.", "响应体不是有效的站点地图。"],
  read_timeout: ["Reading the page took over 10 seconds.", "解析页面超过了 10 秒。"],
  rule_error: ["A function of its rule threw an error.", "规则中的函数抛出了错误。"],
  hook_error: ["An item hook threw an error.", "数据钩子抛出了错误。"],
  read_error: ["The reader threw an error on this page.", "解析此页面时出错。"],
  script_error: ["A script threw an error.", "脚本抛出了错误。"],
  script_timeout: ["A script ran for too long.", "脚本运行超时。"],
  script_memory: ["A script used too much memory.", "脚本占用的内存超出限制。"],
  script_stack: ["A script's calls went too deep.", "脚本的调用层级过深。"],
  script_output: ["A script's result was too large.", "脚本的返回结果过大。"],
  hook_failed: ["The post_response hook called fail, or retry until no attempt was left.", "post_response 钩子调用了 fail，或反复调用 retry 直至次数用尽。"],
  crashed: ["Eight processes died with it in hand, so it was given up.", "处理它的进程先后崩溃了八次，因此被放弃。"],
} satisfies Record<string, Words>));

/** A reason from a newer server gets words too. */
export function wordsFor(reason: string): Words {
  const known = REASONS.get(reason);
  if (known) return known;
  const status = /^http_(\d+)$/.exec(reason)?.[1];
  if (status?.startsWith("5")) return [`The site had an error of its own (${status}).`, `网站自身出错（${status}）。`];
  if (status) return [`The site answered with the status ${status}.`, `网站返回了状态码 ${status}。`];
  return [`The server gives the reason “${reason}”.`, `服务器给出的原因是“${reason}”。`];
}
