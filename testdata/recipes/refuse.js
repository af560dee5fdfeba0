const refused = ['competitor.example', 'tracker.example'];

for (const { Url } of [model, ...(model.Rules ?? [])]) {
  const host = new URL(Url).hostname.replace(/\.+$/, '');
  if (refused.some((domain) => host === domain || host.endsWith(`.${domain}`))) {
    context.Error(`Links to ${host} are not allowed.`);
  }
}
