package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"shorturl/app/internal/localsocket"
	"shorturl/app/internal/node"
	"shorturl/kv"
	"shorturl/kv/bolt"
)

type upkeepCommands struct {
	Backup  backupCommand  `cmd:"" local:"" alltenants:"" help:"Write a verified copy of the store, also while the server runs."`
	Restore restoreCommand `cmd:"" local:"" alltenants:"" help:"Replace the store with a backup, and keep the old file. The server must be stopped."`
	Check   checkCommand   `cmd:"" local:"" alltenants:"" help:"Verify the store, or a backup."`
	Compact compactCommand `cmd:"" local:"" alltenants:"" help:"Give the store's free space back to the disk. The server must be stopped."`
}

// database returns the path of the bbolt file for a command that works on nothing else, and whether
// a server has it. tool is what PostgreSQL has instead.
func (s *session) database(ctx context.Context, command, tool string) (path string, served bool, err error) {
	cfg, err := s.config()
	if err != nil {
		return "", false, err
	}
	if cfg.Storage.PostgresURL != "" {
		return "", false, fmt.Errorf(`%s is for the built-in store, and storage.postgres_url is set: use PostgreSQL's %s`, command, tool)
	}
	return node.DatabasePath(cfg), localsocket.Answers(ctx, cfg.Storage.DataDir), nil
}

// requireStore gives an absent store the refusal that every other command gets.
func (s *session) requireStore(ctx context.Context, path string) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	_, err := s.connect(ctx, existingStore)
	return err
}

// orStopTheServer words the refusal of a store that is in use.
func orStopTheServer(err error, command string) error {
	if errors.Is(err, bolt.ErrLocked) {
		return fmt.Errorf("%w: stop the server, or let the running command finish, and then %s again", err, command)
	}
	return err
}

type backupCommand struct {
	File string `arg:"" help:"Where to write the copy."`
}

func (c *backupCommand) Run(ctx context.Context, s *session) error {
	path, served, err := s.database(ctx, "backup", `pg_dump, or "shorturl export"`)
	if err != nil {
		return err
	}
	if c.File == standardStream || served || isDevice(c.File) {
		err = c.stream(ctx, s)
	} else {
		err = c.copyDirectly(ctx, s, path)
	}
	if err != nil || c.File == standardStream {
		return err
	}
	size := fileSize(c.File)
	return s.print(map[string]any{"File": c.File, "Bytes": size}, row{fmt.Sprintf("Backed up to %s (%s), and verified.", c.File, byteSize(size))})
}

func (c *backupCommand) stream(ctx context.Context, s *session) error {
	holder, err := s.relay(ctx, existingStore)
	if err == nil {
		_, err = s.writeFile(c.File, func(w io.Writer) error { return holder.WriteBackup(ctx, w) })
	}
	return err
}

// copyDirectly needs no room in the data folder.
func (c *backupCommand) copyDirectly(ctx context.Context, s *session, path string) error {
	if err := cmp.Or(s.requireStore(ctx, path), s.requireWritable(c.File)); err != nil {
		return err
	}
	store, err := bolt.Open(path, bolt.Options{LockWait: storeWait})
	if err != nil {
		return err
	}
	return errors.Join(store.Backup(ctx, c.File), store.Close())
}

type restoreCommand struct {
	File string `arg:"" help:"A file that backup wrote."`
}

func (c *restoreCommand) Run(ctx context.Context, s *session) error {
	path, _, err := s.database(ctx, "restore", `pg_restore, or "shorturl import"`)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, os.ErrNotExist) {
		if err := requireSound(ctx, c.File); err != nil { // a refusal leaves not even a folder
			return notRestored(err)
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
	}
	kept, err := bolt.Restore(ctx, c.File, path)
	if err != nil {
		return notRestored(orStopTheServer(err, "restore"))
	}
	rows := []row{{fmt.Sprintf("Restored %s from %s.", path, c.File)}}
	if kept == "" {
		fmt.Fprintf(s.Stderr, "Made a new store at %s\n", path)
	} else {
		rows = append(rows, row{"The file that it replaced is kept as " + kept})
	}
	return s.print(struct {
		File string
		Kept string `json:",omitzero"`
	}{path, kept}, rows...)
}

func notRestored(err error) error {
	if errors.Is(err, kv.ErrDamaged) {
		return fmt.Errorf(`nothing was restored: %s; restore takes a whole file that "shorturl backup" wrote, and an export goes in with "shorturl import"`,
			withoutVerdict(err.Error()))
	}
	return fmt.Errorf("nothing was restored: %w", err)
}

// withoutVerdict leaves a fault's cause, so that a bad backup does not read as a damaged store.
func withoutVerdict(fault string) string {
	return strings.Replace(fault, kv.ErrDamaged.Error()+": ", "", 1)
}

// requireSound makes an error of a file's first fault.
func requireSound(ctx context.Context, path string) error {
	report, err := bolt.Verify(ctx, path)
	if err == nil && len(report.Faults) > 0 {
		err = fmt.Errorf("%s: %w: %s", path, kv.ErrDamaged, withoutVerdict(report.Faults[0]))
	}
	return err
}

type checkCommand struct {
	File string `arg:"" optional:"" help:"A backup to verify, in place of the store."`
}

func (c *checkCommand) Run(ctx context.Context, s *session) error {
	report, err := c.check(ctx, s)
	if err != nil {
		return err
	}
	rows := []row{{fmt.Sprintf("No faults in %s.", counted(report.Links, "link"))}}
	if len(report.Faults) > 0 {
		rows = tableOf(row{"Faults:"}, report.Faults, func(fault string) row { return row{withoutVerdict(fault)} })
		err = fmt.Errorf(`%w: put a backup in its place with "shorturl restore"`, kv.ErrDamaged)
		if c.File != "" {
			err = fmt.Errorf("%s is damaged, and cannot be restored", c.File)
		} else if s.settings.Storage.PostgresURL != "" {
			err = fmt.Errorf("%w: put a backup in its place with pg_restore", kv.ErrDamaged)
		}
	}
	report.Faults = append([]string{}, report.Faults...) // a list in JSON, also when it is empty
	return cmp.Or(s.print(report, rows...), err)
}

func (c *checkCommand) check(ctx context.Context, s *session) (kv.CheckReport, error) {
	if c.File != "" {
		return bolt.Verify(ctx, c.File)
	}
	holder, err := s.relay(ctx, existingStore)
	if err != nil {
		return kv.CheckReport{}, err
	}
	return holder.Check(ctx)
}

type compactCommand struct{}

func (*compactCommand) Run(ctx context.Context, s *session) error {
	path, _, err := s.database(ctx, "compact", "VACUUM")
	if err != nil {
		return err
	}
	if err := s.requireStore(ctx, path); err != nil {
		return err
	}
	before := fileSize(path)
	if err := bolt.Compact(ctx, path); err != nil {
		return orStopTheServer(err, "compact")
	}
	after := fileSize(path)
	return s.print(map[string]any{"File": path, "BytesBefore": before, "Bytes": after},
		row{fmt.Sprintf("Compacted %s from %s to %s.", path, byteSize(before), byteSize(after))})
}
