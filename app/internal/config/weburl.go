package config

import "net/url"

// ParseWebURL holds a URL from elsewhere to the rule of server.base_url, and gives it the same spelling.
func ParseWebURL(text string) (*url.URL, bool) {
	if _, ok := webURL(&text); !ok {
		return nil, false
	}
	parsed, err := url.Parse(text)
	return parsed, err == nil
}
