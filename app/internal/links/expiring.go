package links

import (
	"context"
	"time"

	"shorturl/app/internal/accounts"
	"shorturl/kv"
)

// ExpiryNotice is how long before its end a link counts as about to expire.
const ExpiryNotice = 30 * 24 * time.Hour

// AboutToExpire reports whether a link ends within ExpiryNotice.
func (s *Service) AboutToExpire(link *kv.Link) bool { return link.Expired(s.Now().Add(ExpiryNotice)) }

// ListExpiring is List for the links that are about to expire. It does bounded work as a search does.
func (s *Service) ListExpiring(ctx context.Context, actor accounts.Actor, query Query) (kv.LinkPage, error) {
	var found kv.LinkPage
	query.PageSize = MaxPageSize
	for scanned := 0; scanned < scanLimit && len(found.Links) < DefaultPageSize; {
		page, err := s.List(ctx, actor, query)
		if err != nil {
			return kv.LinkPage{}, err
		}
		for _, link := range page.Links {
			if s.AboutToExpire(&link) {
				found.Links = append(found.Links, link)
			}
		}
		found.Next, query.Cursor = page.Next, page.Next
		// A short page has reached the end, or has used up the work that one page may do.
		if page.Next == 0 || len(page.Links) < MaxPageSize {
			break
		}
		scanned += MaxPageSize
	}
	return found, nil
}
