package s3

import (
	"context"
	"iter"

	"github.com/mrstream/mrstream/internal/store"
	"github.com/mrstream/mrstream/internal/store/ranged"
)

var schemes = []string{"s3", "s3a"}

// Kind is S3's line in the registry.
var Kind = store.Kind{
	Traits:  store.Traits{PinsVersions: true, ReaderMemory: ranged.Memory, WriterMemory: uploadMemory},
	Schemes: schemes, Noun: "an S3 URL",
	CheckName: checkURL, CheckDestination: checkDestination,
	Open: func(ctx context.Context, access store.Access) store.Store {
		return buckets{Session{access: access}.With(ctx)}
	},
}

// buckets is the store.Store. Each call gets a session that ends with its context.
type buckets struct{ session Session }

func (b buckets) Stat(ctx context.Context, url string) (store.Info, error) {
	return b.session.With(ctx).Stat(url)
}

func (b buckets) List(ctx context.Context, prefix string) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		err := b.session.With(ctx).List(prefix, func(entry store.Entry) bool { return yield(entry, nil) })
		if err != nil {
			yield(store.Entry{}, err)
		}
	}
}

func (b buckets) Open(ctx context.Context, url, etag string) (store.Reader, error) {
	return b.session.With(ctx).Open(url, etag), nil
}

func (b buckets) Create(ctx context.Context, url string) (store.Writer, error) {
	return b.session.With(ctx).Create(url)
}

func (b buckets) Remove(_ context.Context, urls ...string) error { return b.session.Remove(urls...) }

func (b buckets) Link(ctx context.Context, from, to string) error {
	return b.session.With(ctx).Copy(from, to)
}

func (b buckets) Prune(_ context.Context, folder string, keep func(string) bool) error {
	return b.session.Prune(folder, keep)
}

func (b buckets) CleanupContext() context.Context { return b.session.lingering }

// CheckInput lets an empty, . or .. name pass where the server lists keys that really have it, as Amazon S3 can.
func (b buckets) CheckInput(ctx context.Context, url string) error {
	folder := ambiguousFolder(url)
	if folder == "" {
		return nil
	}
	for _, err := range b.List(ctx, folder) {
		if err == nil { // MinIO refuses even to list some.
			return nil
		}
	}
	return errAmbiguous(url)
}

func (b buckets) WriteLabelled(ctx context.Context, url, label string) error {
	return b.session.With(ctx).put(url, section(nil), putOptions{label: label})
}

func (b buckets) Claim(ctx context.Context, url string, who store.Claimant) (store.Claim, error) {
	claim, err := b.session.With(ctx).Claim(url, who)
	if err != nil {
		return nil, err
	}
	return heldClaim{claim}, nil
}

type heldClaim struct{ *Claim }

func (c heldClaim) Confirm(ctx context.Context) error { return c.Claim.Confirm(c.session.With(ctx)) }
func (c heldClaim) Check(ctx context.Context) error   { return c.Claim.Check(c.session.With(ctx)) }
