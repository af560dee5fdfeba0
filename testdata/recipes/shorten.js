// Prints each URL with its short URL, and goes on past those that are refused.
for (const url of context.Args.map((line) => line.trim()).filter(Boolean)) {
  try {
    console.log(`${shortenedUrls.Create({ url, tags: ['sms'] }).ShortUrl} ${url}`);
  } catch (error) {
    context.Error('Some URLs were refused.');
    console.error(url, error);
  }
}
