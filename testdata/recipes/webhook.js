httpClient.RequestUri = 'https://hooks.example.com/links';
httpClient.TimeOut = 2000;
httpClient.Content = JSON.stringify({ text: `${context.LoginId} shortened ${model.Url} to ${model.ShortUrl}` });
httpClient.Post();
if (!httpClient.IsSuccess) {
  throw new Error(httpClient.IsTimeOut ? 'the webhook timed out' : `the webhook answered ${httpClient.StatusCode}`);
}
