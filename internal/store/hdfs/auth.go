package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	krbclient "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/mrstream/mrstream/internal/system/interrupt"
)

// An identity is how a cluster knows the user: by name until it asks for Kerberos, and then by a
// delegation token. A DataNode takes nothing else, and one for the process spares the NameNode
// making one for every read.
type identity struct {
	guard sync.Mutex
	token string
	// issued is when this process got the token for its ticket.
	issued time.Time
}

func (c *cluster) credentials() params {
	c.guard.Lock()
	defer c.guard.Unlock()
	if c.token == "" {
		return params{"user.name": c.user}
	}
	return params{"delegation": c.token}
}

// authenticated is try, with a new token if the NameNode wants one.
func (c *cluster) authenticated(ctx context.Context, address string, k *call) error {
	for renewed := false; ; renewed = true {
		user := c.credentials()
		request, err := k.request(address, user)
		if err != nil {
			return lastingError{err}
		}
		err = c.try(ctx, request, k)
		r, refused := errors.AsType[*refusal](err)
		if renewed || !refused || !r.wantsTicket && r.exception != "InvalidToken" {
			return err
		}
		if err := c.replaceToken(ctx, address, user["delegation"]); err != nil {
			return err
		}
	}
}

// replaceToken does nothing if another request has replaced the stale one meanwhile.
func (c *cluster) replaceToken(ctx context.Context, address, stale string) error {
	c.guard.Lock()
	defer c.guard.Unlock()
	if c.token != stale {
		return nil
	}
	if given := givenToken(c.name); given != "" && given != stale {
		c.token = given
		return nil
	}
	var answer struct{ Token struct{ URLString string } }
	k := &call{method: http.MethodGet, op: "GETDELEGATIONTOKEN", path: "/", answer: &answer}
	request, err := k.request(address, nil)
	if err == nil {
		_, err = interrupt.Await(ctx, func() (struct{}, error) { return struct{}{}, addTicket(request) })
	}
	if err != nil {
		return lastingError{err}
	}
	err = c.try(ctx, request, k)
	if r, ok := errors.AsType[*refusal](err); ok && r.exception == "" && r.status < http.StatusInternalServerError {
		return lastingError{fmt.Errorf("%s does not accept your Kerberos ticket (%w); check the clocks, and that this is the NameNode's name in its principal", address, err)}
	}
	if err == nil {
		c.token, c.issued = answer.Token.URLString, time.Now()
	}
	return err
}

// addTicket reads the cache anew each time, so that a kinit in mid-job counts.
func addTicket(request *http.Request) error {
	cache, err := loadTickets()
	if err != nil {
		return err
	}
	settings, err := loadKerberosConfig()
	if err != nil {
		return err
	}
	if _, _, err := settings.GetKDCs(cache.GetClientRealm(), true); err != nil {
		settings.LibDefaults.DNSLookupKDC = true // MIT's default, though not the library's.
	}
	user, err := krbclient.NewFromCCache(cache, settings, krbclient.DisablePAFXFAST(true))
	if err == nil {
		err = spnego.SetSPNEGOHeader(user, request, "")
	}
	if err != nil {
		return fmt.Errorf("cannot get a Kerberos ticket for HTTP/%s: %w", request.URL.Hostname(), err)
	}
	return nil
}

func loadTickets() (cache *credentials.CCache, err error) {
	const useFile = "set KRB5CCNAME=FILE:PATH and run kinit"
	name := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid()))
	path := strings.TrimPrefix(name, "FILE:")
	if kind, _, found := strings.Cut(path, ":"); found && !strings.Contains(kind, "/") {
		return nil, fmt.Errorf("HDFS wants Kerberos, and mrstream cannot read a %s: ticket cache; %s", kind, useFile)
	}
	defer func() {
		if recover() != nil { // The library reads past the end of a cache that is cut short.
			err = fmt.Errorf("the Kerberos ticket cache %s is damaged; run kinit", path)
		}
	}()
	cache, err = credentials.LoadCCache(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("HDFS wants Kerberos, and there is no ticket in %s; run kinit, or if klist shows a cache that is not a file, %s", path, useFile)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the Kerberos ticket cache %s: %w; run kinit", path, err)
	}
	granting, ok := cache.GetEntry(types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+cache.GetClientRealm()))
	switch {
	case !ok:
		return nil, fmt.Errorf("HDFS wants Kerberos, and there is no ticket in %s; run kinit", path)
	case time.Now().After(granting.EndTime):
		return nil, fmt.Errorf("the Kerberos ticket in %s expired at %s; run kinit", path, granting.EndTime.Local().Format(time.DateTime))
	}
	return cache, nil
}

// loadKerberosConfig reads the first of KRB5_CONFIG's files that exists.
func loadKerberosConfig() (*krbconfig.Config, error) {
	for _, path := range filepath.SplitList(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")) {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var settings *krbconfig.Config
		if err == nil {
			settings, err = krbconfig.NewFromString(string(content))
		}
		if _, harmless := errors.AsType[krbconfig.UnsupportedDirective](err); err != nil && !harmless {
			return nil, fmt.Errorf("cannot read %s: %w; set KRB5_CONFIG to a file with just your realm", path, err)
		}
		return settings, nil
	}
	return krbconfig.New(), nil
}
