const $ = (id) => document.getElementById(id);

function show(kind, headline, facts) {
  $("answer").className = "verdict " + kind;
  $("answer").hidden = false;
  $("headline").textContent = headline;
  $("facts").replaceChildren();
  for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
    $("facts").appendChild(document.createElement("dt")).textContent = name;
    $("facts").appendChild(document.createElement("dd")).textContent = value;
  }
  $("answer").scrollIntoView({ block: "nearest" });
}

function showProviderFields() {
  for (const label of document.querySelectorAll("[data-for]")) {
    label.hidden = !label.dataset.for.split(" ").includes($("provider").value);
  }
}

async function check() {
  const form = {};
  for (const id of ["provider", "secret", "token", "settings", "url", "at", "entry"]) {
    form[id] = $(id).parentElement.hidden ? "" : $(id).value;
  }
  const saved = $("file").files[0] ?? new Blob([$("request").value]);
  const v = JSON.parse(hooklabJudge(JSON.stringify(form), new Uint8Array(await saved.arrayBuffer())));
  if (v.error) {
    show("invalid", "This cannot be checked", { Cause: v.error });
  } else if (v.valid) {
    show("valid", v.handshake ? "A valid handshake" : "The signature is valid", { Type: v.type, Id: v.id });
  } else {
    show("invalid", "Refused: " + v.code, { Cause: v.detail, Doctor: v.explained && `${v.doctor.code}: ${v.doctor.detail}`, Fix: v.fix });
  }
}

async function start() {
  const packed = Uint8Array.from(atob($("wasm").textContent), (c) => c.charCodeAt(0));
  const wasm = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const go = new Go();
  go.run((await WebAssembly.instantiate(wasm, go.importObject)).instance);
  $("check").disabled = false;
}

const failed = (error) => show("invalid", "The page failed", { Cause: String(error) });

$("provider").addEventListener("change", showProviderFields);
$("request").addEventListener("input", () => ($("file").value = ""));
$("form").addEventListener("input", () => ($("answer").hidden = true));
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  $("answer").hidden = true;
  check().catch(failed);
});
showProviderFields();
start().catch(failed);
