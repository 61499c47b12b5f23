package s3

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/s3/s3test"
	"github.com/mrstream/mrstream/internal/system/bug"
)

func claimant(owner string, takeOver bool) store.Claimant {
	return store.Claimant{Owner: owner, TakeOver: takeOver, Waiting: func(string, time.Duration) {}, Lost: func() {}}
}

// freeze stops a claim's heartbeat, as a kill does.
func freeze(c *Claim) {
	c.stop()
	c.beating.Wait()
}

func race(t *testing.T, s Session, url string, takeOver bool) *Claim {
	t.Helper()
	won := make(chan *Claim, 8)
	var racers sync.WaitGroup
	for i := range cap(won) {
		racers.Go(func() {
			claim, err := s.Claim(url, claimant(fmt.Sprint(takeOver, i), takeOver))
			if _, held := errors.AsType[*store.HeldError](err); err == nil {
				won <- claim
			} else if !held {
				t.Error(err)
			}
		})
	}
	if racers.Wait(); len(won) != 1 {
		t.Fatalf("%d won", len(won))
	}
	return <-won
}

func TestS3OneRacerWinsAFreeOrDeadClaim(t *testing.T) {
	s, bucket, proxy := setUp(t)
	defer func(was time.Duration) { timing.lease = was }(timing.lease)
	timing.lease = 6 * time.Second // The test waits out one, and the winner must beat within the next.
	proxy.Set(s3test.Flaky(5))
	first := race(t, s, bucket.URL("claim"), false)
	freeze(first)
	second := race(t, s, bucket.URL("claim"), true)
	if err := first.Check(s); !errors.Is(err, store.ErrLost) {
		t.Errorf("the old holder got %v", err)
	}
	if err := first.Release(); !errors.Is(err, store.ErrLost) || len(bucket.Keys("")) != 1 {
		t.Errorf("the old holder's release got %v", err)
	}
	must(t, second.Release())
	if keys := bucket.Keys(""); len(keys) != 0 {
		t.Errorf("left %q", keys)
	}
}

func TestS3LiveClaimIsNeverTaken(t *testing.T) {
	s, bucket, _ := setUp(t)
	claim, err := s.Claim(bucket.URL("claim"), claimant("a", false))
	must(t, err)
	_, err = s.Claim(bucket.URL("claim"), claimant("b", true))
	if held, ok := errors.AsType[*store.HeldError](err); !ok || !held.Live {
		t.Errorf("got %v", err)
	}
	must(t, claim.Release())
}

func TestS3ClaimWhoseAnswersAreLost(t *testing.T) {
	s, bucket, proxy := setUp(t)
	puts := 0
	proxy.Set(func(r *http.Request) s3test.Fault {
		if r.Method == http.MethodPut {
			if puts++; puts <= 4 && puts%2 == 1 {
				return s3test.LoseAnswer
			}
		}
		return nil
	})
	claim, err := s.Claim(bucket.URL("claim"), claimant("a", false))
	must(t, err)
	must(t, claim.Confirm(s))
	must(t, claim.Release())
}

func TestS3RemovedClaimIsLost(t *testing.T) {
	s, bucket, _ := setUp(t)
	claim, err := s.Claim(bucket.URL("claim"), claimant("a", false))
	must(t, err)
	freeze(claim)
	bucket.Remove("claim")
	if err := claim.Confirm(s); !errors.Is(err, store.ErrLost) || len(bucket.Keys("")) != 0 {
		t.Errorf("got %v", err)
	}
}

func TestS3PanicInARenewalComesBack(t *testing.T) {
	s, bucket, _ := setUp(t)
	who := claimant("a", false)
	who.Lost = func() { panic("a bug") }
	claim, err := s.Claim(bucket.URL("claim"), who)
	must(t, err)
	claim.mu.Lock() // No renewal is under way.
	bucket.Remove("claim")
	claim.mu.Unlock()
	claim.beating.Wait()
	if _, ok := errors.AsType[*bug.Error](claim.Check(s)); !ok {
		t.Error("the panic did not come back as an error")
	}
}
