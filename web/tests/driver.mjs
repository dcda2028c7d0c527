// usage: node driver.mjs BROWSER, which is the path of Chromium or of Firefox
// Lends a browser to tests/report. Each line of input is [method of the page, ...arguments], and is
// answered with a line of the result and of whatever the page has done wrong meanwhile.
import { argv, stdin, stdout } from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const PATIENCE_MS = 20000;
const executablePath = argv[2];
const browser = await (/firefox[^/]*$/.test(executablePath)
  ? firefox.launch({ executablePath, channel: "moz-firefox" }) // over WebDriver BiDi
  : chromium.launch({ executablePath }));
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const faults = [];
page.setDefaultTimeout(PATIENCE_MS);
page.on("console", (message) => faults.push(`console: ${message.text()}`));
page.on("pageerror", (error) => faults.push(`error: ${error.stack}`));
page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
page.on("request", (request) => {
  if (!request.isNavigationRequest() && !request.url().startsWith("data:"))
    faults.push(`request: ${request.url()}`);
});

for await (const line of createInterface({ input: stdin })) {
  const [path, ...values] = JSON.parse(line);
  const names = path.split(".");
  const method = names.pop();
  const owner = names.reduce((object, name) => object[name], page);
  const overdue = sleep(PATIENCE_MS + 1000, null, { ref: false }).then(() => {
    throw new Error(`no answer to ${line}`);
  });
  const result = await Promise.race([owner[method](...values), overdue]).catch(
    (error) => void faults.push(error.message),
  );
  const isPlain = ["evaluate", "innerText", "inputValue", "getAttribute"].includes(method);
  stdout.write(
    `${JSON.stringify({ result: isPlain ? result : null, faults: faults.splice(0) })}\n`,
  );
}
await browser.close();
