// Opens one page in Chromium, uses it as a person would, and prints what it observed as JSON.
// The page has the same ids whether it is made of web components or of React elements.
const { chromium } = require("playwright-core");

const FLAGS =
  "gpu quic background-networking component-update sync".split(" ").map((f) => `--disable-${f}`);

async function observe(page) {
  const native = (id) =>
    page.locator(`#${id}, #${id} *`).and(page.locator("[class^=ds-]:not(label)"));
  const style = (id, ...names) =>
    native(id).evaluate((e, all) => all.map((n) => getComputedStyle(e).getPropertyValue(n)), names);
  const colours = (id) => style(id, "color", "background-color");
  const seen = {};

  seen.button = await style(
    "save",
    ..."color background-color border-radius padding height".split(" "),
    ..."font-family font-size font-weight letter-spacing font-feature-settings".split(" "),
  );
  seen.card = await style("card", "background-color", "padding");
  seen.invalid = await colours("bad");
  seen.selected = await colours("chip");
  seen.tree = await page.locator("form").ariaSnapshot();

  seen.tabs = [];
  for (let step = 0; step < 11; step++) {
    await page.keyboard.press("Tab");
    const id = await page.evaluate(() => document.activeElement.closest("[id]")?.id);
    seen.tabs.push(id);
    if (id === "save") seen.focus = await style("save", "color", "outline-style");
  }

  await page.getByLabel("Name").fill("Ada");
  await page.getByLabel("Notes").fill("none");
  await page.getByLabel("Size").selectOption("large");
  for (const label of ["Agree", "Tea", "Coffee"]) await page.getByText(label).click();
  seen.checked = await colours("agree");
  await page.getByLabel("Name").press("Enter");

  await native("off").hover({ force: true });
  seen.disabled = await colours("off");
  await page.mouse.down();
  await page.mouse.up();
  await native("save").hover();
  seen.hover = await colours("save");
  await page.mouse.down();
  seen.active = await colours("save");
  await page.mouse.up();
  await page.waitForFunction(() => window.submitted.length >= 2);
  await page.mouse.move(0, 0);
  seen.submitted = await page.evaluate(() => window.submitted);

  await page.evaluate(() => document.forms[0].style.setProperty("--color-accent", "rgb(1, 2, 3)"));
  seen.themed = await style("save", "background-color");
  return seen;
}

(async () => {
  const [executablePath, url, script] = process.argv.slice(2);
  const browser = await chromium.launch({ executablePath, args: ["--no-first-run", ...FLAGS] });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(url);
    const seen = await observe(page);
    console.log(JSON.stringify({ ...seen, errors, more: script && (await page.evaluate(script)) }));
  } finally {
    await browser.close();
  }
})();
