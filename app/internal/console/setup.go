package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"shorturl/kv"
)

// SetUpLife is how long a set-up link works.
const SetUpLife = 30 * time.Minute

// The job setUpJob has the links that are out as Pending, each as HASH:EXPIRY. There can be several, since every node
// of a cluster prints its own.
const (
	setUpJob      = "set_up"
	maxSetUpLinks = 16
)

var errSetUpLink = refusal{status: http.StatusForbidden, key: "error.set_up_link"}

// NewSetUpLink returns a link that gives the user admin a password, or "" if an administrator has one.
func (c *Console) NewSetUpLink(ctx context.Context) (string, error) {
	if needed, err := c.Accounts.NeedsSetUp(ctx); !needed {
		return "", err
	}
	token := rand.Text()
	entry := entryPrefix(token) + strconv.FormatInt(c.Now().Add(SetUpLife).Unix(), 10)
	_, err := c.Jobs.UpdateJob(ctx, setUpJob, func(job *kv.Job) error {
		job.Pending = append(job.Pending, entry)
		job.Pending = job.Pending[max(0, len(job.Pending)-maxSetUpLinks):]
		return nil
	})
	if err != nil {
		return "", err
	}
	return c.BaseURL + Folder + "set-up?token=" + token, nil
}

func entryPrefix(token string) string { return fmt.Sprintf("%x:", sha256.Sum256([]byte(token))) }

func (c *Console) checkSetUpToken(job *kv.Job, token string) error {
	valid := slices.ContainsFunc(job.Pending, func(entry string) bool {
		rest, found := strings.CutPrefix(entry, entryPrefix(token))
		expiry, _ := strconv.ParseInt(rest, 10, 64)
		return found && c.Now().Unix() < expiry
	})
	if !valid {
		return errSetUpLink
	}
	return nil
}

func (c *Console) checkSetUpLink(r *request) error {
	job, err := c.Jobs.Job(r.Context(), setUpJob)
	if err != nil {
		return err
	}
	if needed, err := c.Accounts.NeedsSetUp(r.Context()); err != nil {
		return err
	} else if !needed {
		return errSetUpLink
	}
	return c.checkSetUpToken(&job, r.Form.Get("token"))
}

func (c *Console) showSetUp(r *request) error {
	if err := c.checkSetUpLink(r); err != nil {
		return err
	}
	return c.render(r, "set-up", nil)
}

func (c *Console) setUp(r *request) error {
	if err := c.checkSetUpLink(r); err != nil {
		return err
	}
	password, err := newPassword(r)
	if err == nil {
		err = c.spendSetUpLink(r, func() error { return c.Accounts.SetUp(r.Context(), password, c.Proxies.Client(r.Request)) })
	}
	if err != nil {
		return c.again(r, "user", err, c.showSetUp)
	}
	if err := c.startSession(r, kv.AdminName, password); err != nil {
		return err
	}
	return c.goTo(r, "", "done", "set_up")
}

// spendSetUpLink withdraws every link before it calls use, so that of two requests only one gets that far. It puts
// them back if use fails.
func (c *Console) spendSetUpLink(r *request, use func() error) error {
	ctx := context.WithoutCancel(r.Context())
	var withdrawn []string
	_, err := c.Jobs.UpdateJob(ctx, setUpJob, func(job *kv.Job) error {
		err := c.checkSetUpToken(job, r.Form.Get("token"))
		withdrawn, job.Pending = job.Pending, nil
		return err
	})
	if err != nil {
		return err
	}
	if err = use(); err == nil {
		return nil
	}
	_, restoreErr := c.Jobs.UpdateJob(ctx, setUpJob, func(job *kv.Job) error {
		job.Pending = withdrawn
		return nil
	})
	return errors.Join(err, restoreErr)
}
