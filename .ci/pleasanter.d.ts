// The global that Pleasanter gives its server scripts, for the type check.

declare const httpClient: {
  RequestUri: string;
  Content: string;
  MediaType: string;
  TimeOut: number;
  readonly StatusCode: number;
  readonly IsTimeOut: boolean;
  Post(): string;
};
