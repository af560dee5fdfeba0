let links = 0;
let visits = 0;
/** @type {ShortUrl.Link[]} */
let top = [];
let cursor;
do {
  const page = shortenedUrls.List({ pageSize: 200, cursor });
  links += page.Data.length;
  visits += page.Data.reduce((sum, link) => sum + link.AccessCount, 0);
  top = [...top, ...page.Data].sort((a, b) => b.AccessCount - a.AccessCount).slice(0, 3);
  cursor = page.NextCursor;
} while (cursor);

const best = top.map((link) => `${link.Code} (${link.AccessCount})`).join(', ');
logs.LogInfo(`${links} links, ${visits} visits. Most visited: ${best}`);
