package s3

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mrstream/mrstream/internal/store"
)

var errNoConditions = errors.New("the server refuses conditional PUTs (If-None-Match and If-Match), which keep two jobs from one output; " +
	"write to a local folder, and upload that")

// write replaces the claim that has an ETag, or makes it if that is "".
//
// The standard puts the ETag of If-Match in quotes, but Ceph takes it only bare. So when a write is
// refused although the claim has not changed, the job tries the bare form, and keeps to it.
func (c *Claim) write(s Session, replacing string) error {
	err := c.writeOnce(s, replacing)
	if !errors.Is(err, store.ErrReplaced) {
		return err
	}
	if seen, sightErr := s.sight(c.url); replacing == "" || sightErr != nil || seen.etag != replacing {
		return err
	}
	if c.bareETags {
		return errNoConditions
	}
	c.bareETags = true
	return c.write(s, replacing)
}

func (c *Claim) writeOnce(s Session, replacing string) error {
	c.holder.Beat++
	content, err := json.Marshal(c.holder)
	if err != nil {
		return err
	}
	start := time.Now()
	s.bareETags = c.bareETags
	err = s.put(c.url, section(content), putOptions{replacing: replacing, fresh: replacing == ""})
	if err == nil {
		c.renewed = start
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return errNoConditions
	}
	return err
}

// rehearse does what a commit will ask of the server, so that one that cannot is found before any task.
func (c *Claim) rehearse(s Session) error {
	if err := c.Confirm(s); err != nil {
		return err
	}
	trial := c.url + ".trial"
	err := s.Copy(c.url, trial)
	_ = s.Remove(trial) // The job prunes the folder anyway.
	if err != nil {
		return fmt.Errorf("a commit copies objects within the server, and a trial of that failed: %w", store.Reason(err))
	}
	return nil
}
