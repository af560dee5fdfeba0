package config

import (
	"net/url"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// webURL rewrites an http or https URL that has nothing but an origin and a plain path, without the last slash.
func webURL(text *string) (path string, ok bool) {
	parsed, err := whatwg.Parse(*text)
	if err != nil || parsed.Scheme() != "http" && parsed.Scheme() != "https" || strings.ContainsAny(*text, "@?#*") {
		return "", false
	}
	path = strings.TrimSuffix(parsed.Pathname(), "/")
	*text = parsed.Scheme() + "://" + parsed.Host() + path
	return path, pathPattern.MatchString(path + "/")
}

// ParseWebURL holds a URL from elsewhere to the rule of server.base_url, and gives it the same spelling.
func ParseWebURL(text string) (*url.URL, bool) {
	if _, ok := webURL(&text); !ok {
		return nil, false
	}
	parsed, err := url.Parse(text)
	return parsed, err == nil
}
