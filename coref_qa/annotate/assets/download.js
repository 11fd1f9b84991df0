// The export dialogue.

import {$} from "./dom.js";

const EXTRAS = {training: "files to fine-tune on (zip)", metric: "the learned metric (JSON)", times: "time per answer (JSON)"};

export function openExport(targets) {
  if (!$("to").length) $("to").append(...targets.map((to) => new Option(EXTRAS[to] ?? `documents as ${to}`, to)));
  $("exported").textContent = "";
  $("export").showModal();
}

$("to").addEventListener("change", () => ($("which").disabled = $("to").value in EXTRAS));

$("download").addEventListener("submit", async (event) => {
  if (event.submitter === $("close")) return;
  event.preventDefault();
  $("exported").textContent = "Preparing…";
  try {
    const response = await fetch(`/export?${new URLSearchParams(new FormData(event.target))}`);
    if (!response.ok) throw new Error((await response.json()).error);
    const {name, notes} = JSON.parse(response.headers.get("X-Export"));
    const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(await response.blob()), download: name});
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    $("exported").textContent = [name, ...notes].join("\n");
  } catch (error) {
    $("exported").textContent = `Nothing was exported: ${error instanceof TypeError ? "the server does not answer" : error.message}.`;
  }
});
