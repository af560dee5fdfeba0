// Package rollup adds visits to daily statistics, within the bounds that keep a day's size fixed.
package rollup

import (
	"cmp"
	"slices"
	"strings"

	"shorturl/kv"
)

const (
	// maxLinkNames and maxTenantNames bound each dimension of a day. Later names count as kv.OtherName.
	maxLinkNames   = 20
	maxTenantNames = 100
	// topLinks is how many of a tenant's most visited codes a day keeps.
	topLinks = 100
)

// AddToLink counts visits by one kind of client in a link's day.
func AddToLink(day *kv.Day, client *kv.Client, referrer string, count int64) {
	add(day, client, referrer, count, maxLinkNames)
}

// AddToTenant counts visits, which must all be of the day's tenant and date, in a tenant's day.
func AddToTenant(day *kv.Day, visits []*kv.Visit) {
	type source struct {
		client   *kv.Client
		referrer string
	}
	var sources []source // in order of arrival, since that decides which names fit
	bySource := map[source]int64{}
	byCode := make(map[string]int64, len(visits))
	for _, visit := range visits {
		from := source{visit.Client, visit.Referrer}
		if _, seen := bySource[from]; !seen {
			sources = append(sources, from)
		}
		bySource[from] += int64(visit.Count)
		if !visit.Client.Bot {
			byCode[visit.Code] += int64(visit.Count)
		}
	}
	for _, from := range sources {
		add(day, from.client, from.referrer, bySource[from], maxTenantNames)
	}
	addTopLinks(day, byCode)
}

// TenantDate identifies a tenant's day.
type TenantDate struct {
	TenantID int64
	Date     kv.Date
}

// ByTenantDate groups a batch's visits for AddToTenant.
func ByTenantDate(visits []kv.Visit) map[TenantDate][]*kv.Visit {
	groups := map[TenantDate][]*kv.Visit{}
	for i := range visits {
		key := TenantDate{visits[i].TenantID, visits[i].Date}
		groups[key] = append(groups[key], &visits[i])
	}
	return groups
}

func add(day *kv.Day, client *kv.Client, referrer string, count int64, maxNames int) {
	if client.Bot {
		day.Bots += count
		return
	}
	day.People += count
	addTally(day, kv.Tally{Dimension: kv.DimensionReferrer, Name: referrer, Count: count}, maxNames)
	addTally(day, kv.Tally{Dimension: kv.DimensionDevice, Name: client.Device, Count: count}, maxNames)
	addTally(day, kv.Tally{Dimension: kv.DimensionBrowser, Name: client.Browser, Count: count}, maxNames)
	addTally(day, kv.Tally{Dimension: kv.DimensionSystem, Name: client.System, Count: count}, maxNames)
}

func addTally(day *kv.Day, tally kv.Tally, maxNames int) {
	at, found := slices.BinarySearchFunc(day.Tallies, tally, byName)
	switch {
	case found:
		day.Tallies[at].Count += tally.Count
	case tally.Name != kv.OtherName && namesIn(day, tally.Dimension) >= maxNames:
		tally.Name = kv.OtherName
		addTally(day, tally, maxNames)
	default:
		day.Tallies = slices.Insert(day.Tallies, at, tally)
	}
}

func namesIn(day *kv.Day, dimension kv.Dimension) (n int) {
	for i := range day.Tallies {
		if day.Tallies[i].Dimension == dimension {
			n++
		}
	}
	return n
}

// addTopLinks is the Space-Saving algorithm: a newcomer to a full list starts from the list's lowest count, so a link
// with more than 1/topLinks of the day's visits is sure to be listed, however late or slowly they come.
func addTopLinks(day *kv.Day, byCode map[string]int64) {
	start, _ := slices.BinarySearchFunc(day.Tallies, kv.Tally{Dimension: kv.DimensionLink}, byName)
	top := slices.Clone(day.Tallies[start:])
	var floor int64
	if len(top) >= topLinks {
		floor = slices.MaxFunc(top, byRank).Count
	}
	for i := range top {
		top[i].Count += byCode[top[i].Name]
		delete(byCode, top[i].Name)
	}
	slices.SortFunc(top, byRank)
	for code, count := range byCode {
		tally := kv.Tally{Dimension: kv.DimensionLink, Name: code, Count: floor + count}
		if len(top) < topLinks || byRank(tally, top[topLinks-1]) < 0 {
			at, _ := slices.BinarySearchFunc(top, tally, byRank)
			top = slices.Insert(top, at, tally)
			top = top[:min(len(top), topLinks)]
		}
	}
	slices.SortFunc(top, byName)
	day.Tallies = append(day.Tallies[:start], top...)
}

func byName(a, b kv.Tally) int {
	if a.Dimension != b.Dimension {
		return cmp.Compare(a.Dimension, b.Dimension)
	}
	return strings.Compare(a.Name, b.Name)
}

// byRank puts the higher count first.
func byRank(a, b kv.Tally) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return strings.Compare(a.Name, b.Name)
}
