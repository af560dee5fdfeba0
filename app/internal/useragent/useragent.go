// Package useragent tells from a User-Agent header what kind of program is visiting.
package useragent

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	parser "github.com/medama-io/go-useragent"
	"github.com/medama-io/go-useragent/agents"

	"shorturl/kv"
)

// Agent is what is known of a visiting program.
type Agent struct {
	kv.Client
	IOS, Android, Mobile bool
	// BlocksApps says that this is a browser inside an app that lets no link open another app.
	BlocksApps bool
}

// The parser's own idea of a bot takes in curl and the HTTP libraries of phone apps, which are visitors here.
var (
	botPattern = regexp.MustCompile(`(?i)bot\b|bot[/_-]|crawl|spider|slurp|preview|scanner|scraper|fetcher|\+https?://|` +
		`facebookexternalhit|meta-external|line-poker|^whatsapp|^viber|^slack|^signal|^synapse|mastodon|pleroma|misskey|cardyb|` +
		`embedly|iframely|vkshare|kakaotalk-scrap|google-?(pagerenderer|inspectiontool|other|messages|imageproxy|-read-aloud|-safety)|` +
		`google.*snippet|mediapartners|ia_archiver|microsoft office|ms-office`)
	phoneNamedBotPattern = regexp.MustCompile(`(?i)cubot`)
	inAppPattern         = regexp.MustCompile(`MicroMessenger|wxwork| QQ/|Weibo|DingTalk|AlipayClient|FBAN|FBAV|Instagram|BytedanceWebview|musical_ly`)
)

const (
	maxHeader = 512
	maxCached = 4096
)

// Classifier remembers the agents that it has seen lately.
type Classifier struct {
	parser func() *parser.Parser // built on first use, since that takes 50 ms

	mu       sync.RWMutex
	byHeader map[string]*Agent
	// kinds holds one copy of each Agent, of which there are few, so that visits can be grouped by pointer.
	kinds map[Agent]*Agent
}

// NewClassifier returns a classifier for the whole process to share.
func NewClassifier() *Classifier {
	return &Classifier{parser: sync.OnceValue(parser.NewParser), byHeader: map[string]*Agent{}, kinds: map[Agent]*Agent{}}
}

// Classify returns a shared value, which must not be changed.
func (c *Classifier) Classify(header string) *Agent {
	header = header[:min(len(header), maxHeader)]
	c.mu.RLock()
	agent := c.byHeader[header]
	c.mu.RUnlock()
	if agent != nil {
		return agent
	}

	kind := c.parse(header)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds[kind] == nil {
		c.kinds[kind] = &kind
	}
	if len(c.byHeader) >= maxCached {
		clear(c.byHeader)
	}
	c.byHeader[strings.Clone(header)] = c.kinds[kind]
	return c.kinds[kind]
}

func (c *Classifier) parse(header string) Agent {
	if botPattern.MatchString(phoneNamedBotPattern.ReplaceAllString(header, "")) {
		return Agent{Client: kv.Client{Bot: true}}
	}
	parsed := c.parser().Parse(header)
	agent := Agent{
		IOS:     parsed.OS() == agents.OSIOS,
		Android: parsed.OS() == agents.OSAndroid,
		Client: kv.Client{
			Device:  kv.OtherName,
			Browser: cmp.Or(string(parsed.Browser()), kv.OtherName),
			System:  cmp.Or(string(parsed.OS()), kv.OtherName),
		},
	}
	if device := parsed.Device(); device != "" && device != agents.DeviceBot {
		agent.Device = string(device)
	}
	agent.Mobile = agent.IOS || agent.Android || parsed.IsMobile() || parsed.IsTablet()
	agent.BlocksApps = agent.Mobile && inAppPattern.MatchString(header)
	return agent
}
