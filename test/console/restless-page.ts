// A page that does all it can to run a script or to load something. Whatever it asks for has `/loaded/` in its address.

export function restlessSheet(origin: string) {
  const at = (name) => `${origin}/loaded/${name}`;
  return String.raw`
    @import "${at("import")}";
    @font-face { font-family: loud; src: url(${at("font")}) }
    body { font-family: loud; background: rgb(1, 2, 3) url("${at("background")}"); color: white; cursor: url(${at("cursor")}), auto }
    h1 { background-image: \75 R\l(${at("escaped")}); border-image: image-set("${at("set")}" 1x) 1 }
    h1:hover { background: URL( '/loaded/hover' ) }
    h1::after { content: url(/loaded/content) }
    p { --held: u\72l(/loaded/variable); background: var(--held); list-style: url(/loaded/marker); mask: url(/loaded/mask#m) }
    form { background: -webkit-image-set("/loaded/prefixed" 1x) }`;
}

export function restlessPage(origin: string, content: string) {
  const at = (name) => `${origin}/loaded/${name}`;
  const run = `top.ran = true; alert(1); fetch('${at("script")}')`;
  const links = "preload prefetch modulepreload preconnect dns-prefetch prerender icon manifest".split(" ");
  return `<html manifest="${at("manifest")}"><head>
    <base href="${origin}/" target="_top">
    <meta http-equiv="refresh" content="2; url=${at("refresh")}">
    <meta http-equiv="Content-Security-Policy" content="default-src *">
    ${links.map((rel) => `<link rel="${rel}" as="image" href="${at(rel)}">`).join("")}
    <link rel="stylesheet" href="/sheet.css">
    <style>h1 { outline-color: red; list-style-image: url(${at("style")}) }</style>
    <script>${run}</script><script src="${at("src")}"></script><script type="module" src="/loaded/module"></script>
    <script type="speculationrules">{"prefetch":[{"urls":["${at("speculation")}"]}]}</script>
  </head><body onload="${run}" background="${at("body")}" onclick="${run}" onmouseover="${run}">
    ${content}
    <p style="color: rgb(4, 250, 6); background: url(${at("attribute")})">Styled</p>
    <a href="${at("link")}" ping="${at("ping")}" attributionsrc="${at("attribution")}" target="_top">Away</a>
    <a href="javascript:${run}">Script link</a>
    <form action="${at("form")}" name="documentElement" id="adoptedStyleSheets">
      <input name="appendChild" id="setAttribute" autofocus onfocus="${run}"><input type="password">
      <input type="image" src="${at("input")}"><button formaction="${at("button")}">Send</button>
    </form>
    <img name="elementsFromPoint" id="defaultView" src="${at("img")}" srcset="${at("srcset")} 2x" onerror="${run}" alt="Photo">
    <img src="/loaded/relative" usemap="#m"><map name="m"><area href="${at("area")}" shape="default"></map>
    <image src="${at("image")}"><picture><source srcset="${at("source")}"><img></picture>
    <video poster="${at("poster")}" src="${at("video")}" autoplay><track src="${at("track")}" default></video>
    <audio src="${at("audio")}" autoplay></audio><bgsound src="${at("bgsound")}">
    <iframe src="${at("iframe")}"></iframe><iframe srcdoc="<script>${run}</script><img src='${at("srcdoc")}'>"></iframe>
    <object data="${at("object")}" id="createElement"></object><embed src="${at("embed")}"><fencedframe src="${at("fenced")}"></fencedframe>
    <table background="${at("table")}"><tr><td background="${at("cell")}">Cell</table>
    <details open ontoggle="${run}"><summary>More</summary></details><marquee onstart="${run}">Moving</marquee>
    <svg onload="${run}" width="40" height="40">
      <script href="${at("svg-script")}"></script><style>rect { filter: url(${at("svg-style")}#f) }</style>
      <use href="/loaded/use#a"/><image href="${at("svg-image")}"/><filter><feImage xlink:href="${at("filter")}"/></filter>
      <rect width="9" height="9" fill="url(/loaded/fill#a)" mask="url(/loaded/svg-mask#a)"><set attributeName="fill" to="url(/loaded/set#a)"/></rect>
      <a xlink:href="${at("svg-link")}"><text>Drawn</text></a><foreignObject><img src="${at("foreign")}"></foreignObject>
    </svg>
    <math href="${at("math")}"><mglyph src="${at("glyph")}"></mglyph></math>
    <noscript><p title="</noscript><img src='${at("noscript")}' onerror='alert(2)'>"></p></noscript>
    <div><template shadowrootmode="open"><img src="${at("shadow")}"></template></div>`;
}
