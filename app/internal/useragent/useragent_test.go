package useragent

import "testing"

func TestClassify(t *testing.T) {
	const (
		iPhone  = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
		android = "Mozilla/5.0 (Linux; Android 14; CUBOT X30) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Mobile Safari/537.36"
		windows = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/124.0.0.0 Safari/537.36"
	)
	classifier := NewClassifier()
	for _, bot := range []string{
		"Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", "facebookexternalhit/1.1 Facebot Twitterbot/1.0", "WhatsApp/2.23.20.0 A",
		"TelegramBot (like TwitterBot)", "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)", "facebookexternalhit/1.1;line-poker/1.0",
		"Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5", "Mozilla/5.0 (compatible; Googlebot/2.1)", "Baiduspider", "LinkedInBot/1.0",
		windows + " Google-PageRenderer Google", "http.rb/5.1.1 (Mastodon/4.2.0)",
	} {
		if !classifier.Classify(bot).Bot {
			t.Errorf("%s is a bot", bot)
		}
	}
	type kind struct {
		browser, system              string
		ios, android, mobile, blocks bool
	}
	for header, want := range map[string]kind{
		iPhone + "Version/17.4 Mobile/15E148 Safari/604.1": {"Safari", "iOS", true, false, true, false},
		iPhone + "Mobile/15E148 MicroMessenger/8.0.40":     {"Safari", "iOS", true, false, true, true},
		android:                    {"Chrome", "Android", false, true, true, false},
		windows + " Edg/124.0.0.0": {"Edge", "Windows", false, false, false, false},
		"curl/8.5.0":               {browser: "(other)", system: "(other)"},
		"okhttp/4.12.0":            {browser: "(other)", system: "(other)"},
		"":                         {browser: "(other)", system: "(other)"},
	} {
		a := classifier.Classify(header)
		if got := (kind{a.Browser, a.System, a.IOS, a.Android, a.Mobile, a.BlocksApps}); got != want || a.Bot {
			t.Errorf("%s gives %+v", header, *a)
		}
	}
}
