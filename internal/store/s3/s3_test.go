package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/s3/s3test"
)

func TestMain(m *testing.M) {
	timing.firstPause, timing.longestPause = 2*time.Millisecond, 10*time.Millisecond
	// No load on the machine should end a lease or cut cleaning up short.
	timing.beat, timing.lease, timing.grace = 100*time.Millisecond, time.Minute, time.Minute
	os.Exit(m.Run())
}

// setUp returns a session that goes through the proxy.
func setUp(t *testing.T) (Session, s3test.Bucket, *s3test.Proxy) {
	bucket, proxy := s3test.NewBucket(t), s3test.NewProxy(t)
	t.Setenv("AWS_ENDPOINT_URL_S3", proxy.URL)
	return Session{connect: sync.OnceValues(newClient)}, bucket, proxy
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func noise(size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	return string(content)
}

func write(s Session, url, content string) error {
	w, err := s.Create(url)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, iotest.HalfReader(strings.NewReader(content)))
	return errors.Join(err, w.Commit())
}

func TestS3ReadsMatchTheObjectThroughFaults(t *testing.T) {
	s, bucket, proxy := setUp(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{0, 1, 4096, 4096 + 512, 128 << 10, 1_000_003} { // The edges of a page, and of the first range.
		content := noise(size)
		bucket.Put("in", content)
		proxy.Set(s3test.Flaky(7))
		whole, err := io.ReadAll(s.Open(bucket.URL("in"), ""))
		if err != nil || string(whole) != content {
			t.Fatalf("read %d of %d bytes: %v", len(whole), size, err)
		}
		r, offset := s.Open(bucket.URL("in"), ""), int64(0)
		for range 60 {
			if random.IntN(2) == 0 {
				offset = random.Int64N(int64(size) + 10)
			}
			if random.IntN(4) == 0 {
				r.Expect(offset, offset+random.Int64N(200_000))
			}
			got := make([]byte, 1+random.IntN(1<<random.IntN(18)))
			want := make([]byte, len(got))
			n, err := r.ReadAt(got, offset)
			wantN, wantErr := strings.NewReader(content).ReadAt(want, offset)
			if n != wantN || !errors.Is(err, wantErr) || !slices.Equal(got, want) {
				t.Fatalf("%d bytes at %d of %d: got %d, %v; want %d, %v", len(got), offset, size, n, err, wantN, wantErr)
			}
			offset += int64(n)
		}
		r.Close()
	}
}

func TestS3SequentialReadsShareARequest(t *testing.T) {
	s, bucket, proxy := setUp(t)
	bucket.Put("in", noise(4<<20))
	r := s.Open(bucket.URL("in"), "")
	defer r.Close()
	r.Expect(100, 100+3<<20)
	for at := int64(100); at < 3<<20; at += 1 << 16 {
		_, err := r.ReadAt(make([]byte, 1<<16), at)
		must(t, err)
		_, err = r.ReadAt(make([]byte, 8), 4<<20-8) // An index must not break the range.
		must(t, err)
	}
	if requests := proxy.Requests(); len(requests) != 2 || requests[0].Header.Get("Range") != "bytes=100-3145827" {
		t.Errorf("%d requests, the first for %s", len(requests), requests[0].Header.Get("Range"))
	}
}

func TestS3ShortReadIsNeverTheEnd(t *testing.T) {
	s, bucket, proxy := setUp(t)
	content := noise(50_000)
	bucket.Put("in", content)
	proxy.Set(func(*http.Request) s3test.Fault { return s3test.CutAnswer(1000) }) // More cuts than attempts.
	if got, err := io.ReadAll(s.Open(bucket.URL("in"), "")); err != nil || string(got) != content {
		t.Errorf("read %d bytes: %v", len(got), err)
	}
	proxy.Set(func(*http.Request) s3test.Fault { return s3test.CutAnswer(0) })
	if _, err := io.ReadAll(s.Open(bucket.URL("in"), "")); err == nil || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), "gave up after 10 attempts") {
		t.Errorf("got %v", err)
	}
}

func TestS3StalledConnectionIsDropped(t *testing.T) {
	s, bucket, proxy := setUp(t)
	defer func(was time.Duration) { timing.stall = was }(timing.stall)
	timing.stall = 500 * time.Millisecond
	bucket.Put("in", "text")
	var once sync.Once
	proxy.Set(func(*http.Request) (fault s3test.Fault) {
		once.Do(func() { fault = s3test.Hang })
		return fault
	})
	if got, err := io.ReadAll(s.Open(bucket.URL("in"), "")); err != nil || string(got) != "text" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestS3ReaderKeepsToItsVersion(t *testing.T) {
	s, bucket, _ := setUp(t)
	bucket.Put("in", noise(1<<20))
	object, err := s.Stat(bucket.URL("in"))
	must(t, err)
	begun := s.Open(bucket.URL("in"), "")
	_, err = begun.ReadAt(make([]byte, 8), 0)
	must(t, err)
	for _, content := range []string{noise(1<<20-1) + "!", ""} {
		bucket.Put("in", content)
		for _, r := range []store.Reader{begun, s.Open(bucket.URL("in"), object.Version)} {
			if _, err := r.ReadAt(make([]byte, 8), 500_000); !errors.Is(err, store.ErrReplaced) {
				t.Errorf("got %v", err)
			}
		}
	}
	if _, err := s.Open(bucket.URL("gone"), "").Read(make([]byte, 8)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestS3UploadsAndCopiesThroughFaults(t *testing.T) {
	s, bucket, proxy := setUp(t)
	was := sizes
	defer func() { sizes = was }()
	sizes.smallParts, sizes.largePart, sizes.copyPart = 1, 6<<20, 5<<20
	proxy.Set(s3test.Flaky(2))
	for _, size := range []int{0, 10, uploadMemory, uploadMemory + 1, 18 << 20} {
		content, key := noise(size), fmt.Sprintf("a b+%d%%41?#é", size)
		must(t, write(s, bucket.URL(key), content))
		must(t, s.Copy(bucket.URL(key), bucket.URL(key+".copy")))
		if bucket.Get(key) != content || bucket.Get(key+".copy") != content {
			t.Errorf("%d bytes did not arrive", size)
		}
	}
	sizes.maxParts = 2
	if err := write(s, bucket.URL("huge"), noise(13<<20)); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}

func TestS3CompletionWhoseAnswerIsLost(t *testing.T) {
	s, bucket, proxy := setUp(t)
	lost := false
	proxy.Set(func(r *http.Request) s3test.Fault {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && !lost {
			lost = true
			return s3test.LoseAnswer
		}
		return nil
	})
	must(t, write(s, bucket.URL("out"), noise(6<<20)))
}

func TestS3CopyThatFailsUnderStatus200(t *testing.T) {
	s, bucket, proxy := setUp(t)
	bucket.Put("in", "text")
	proxy.Set(func(r *http.Request) s3test.Fault {
		if r.Method == http.MethodPut {
			return s3test.Refuse(http.StatusOK, "InternalError")
		}
		return nil
	})
	if err := s.Copy(bucket.URL("in"), bucket.URL("out")); err == nil {
		t.Error("the copy counted as made")
	}
}

func TestS3FailedUploadIsAborted(t *testing.T) {
	s, bucket, _ := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	w, err := s.With(ctx).Create(bucket.URL("out"))
	must(t, err)
	_, err = io.WriteString(w, noise(6<<20))
	must(t, err)
	before := bucket.Uploads("out")
	cancel()
	if err := w.Commit(); !errors.Is(err, context.Canceled) || before != 1 || bucket.Uploads("out") != 0 || len(bucket.Keys("")) != 0 {
		t.Errorf("got %v, with %d uploads before and %d after", err, before, bucket.Uploads("out"))
	}
}

func TestS3PruneLeavesOtherFolders(t *testing.T) {
	s, bucket, proxy := setUp(t)
	for _, key := range []string{"tmp/a", "tmp/b <&>", "tmp/c\td", "tmp/keep", "tmp2/a", "tmp.txt"} {
		bucket.Put(key, "x")
	}
	proxy.Set(s3test.Flaky(2))
	must(t, s.Prune(bucket.URL("tmp"), func(name string) bool { return name == "keep" }))
	if got := bucket.Keys(""); !slices.Equal(got, []string{"tmp.txt", "tmp/keep", "tmp2/a"}) {
		t.Errorf("left %q", got)
	}
}

func TestS3RequestsFollowABucketToItsRegion(t *testing.T) {
	s, bucket, proxy := setUp(t)
	bucket.Put("in", "text")
	proxy.Set(func(r *http.Request) s3test.Fault {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/") {
			return nil
		}
		return func(w http.ResponseWriter, _ *http.Request, _ func() *http.Response) {
			w.Header().Set("x-amz-bucket-region", "eu-west-3")
			w.WriteHeader(http.StatusMovedPermanently)
		}
	})
	for range 2 {
		_, err := s.Stat(bucket.URL("in"))
		must(t, err)
	}
	if n := len(proxy.Requests()); n != 3 {
		t.Errorf("%d requests, want 3", n)
	}
}
