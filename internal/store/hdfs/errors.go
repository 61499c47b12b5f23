package hdfs

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"github.com/mrstream/mrstream/internal/text"
)

// A lastingError is a fault that no further attempt will cure.
type lastingError struct{ error }

func (e lastingError) Unwrap() error { return e.error }

// A refusal is a server's answer that it will not do something.
type refusal struct {
	status int
	// exception is the short name of a Java class, and message the first line of what it says.
	exception, message string
	// wantsTicket is set if the server asks for Kerberos.
	wantsTicket bool
}

func refusalOf(answer *http.Response) error {
	content, _ := io.ReadAll(io.LimitReader(answer.Body, 64<<10)) // The status says enough.
	var body struct {
		RemoteException struct{ Exception, Message string }
	}
	_ = json.Unmarshal(content, &body) // Jetty's own refusals are pages.
	message, _, _ := strings.Cut(body.RemoteException.Message, "\n\tat ")
	r := &refusal{
		status: answer.StatusCode, exception: body.RemoteException.Exception, message: text.Printable(strings.Join(strings.Fields(message), " ")),
		wantsTicket: answer.StatusCode == http.StatusUnauthorized && strings.HasPrefix(answer.Header.Get("WWW-Authenticate"), "Negotiate"),
	}
	// A NameNode wraps some exceptions in others, and names them only in the message.
	for _, inner := range []string{"StandbyException", "SafeModeException", "InvalidToken"} {
		if slices.Contains([]string{"SecurityException", "RetriableException", "IOException"}, r.exception) && strings.Contains(message, inner) {
			r.exception = inner
		}
	}
	switch {
	case r.exception != "":
	case strings.Contains(string(content), "StandbyException"):
		r.exception = "StandbyException"
	case r.status == http.StatusForbidden && strings.Contains(string(content), "oken"):
		r.exception = "InvalidToken"
	case r.status == http.StatusNotFound && strings.Contains(string(content), "Hadoop IPC port"):
		return lastingError{fmt.Errorf("%s is the port of Hadoop's own protocol; write hdfs:// with it, or webhdfs:// with the NameNode's HTTP port, which is usually 9870", answer.Request.URL.Host)}
	case r.status < http.StatusInternalServerError && r.status != http.StatusUnauthorized && r.status != http.StatusForbidden:
		return errNotWebHDFS(answer.Request.URL.Host, answer.Status)
	}
	return r
}

func errNotWebHDFS(server, status string) error {
	return lastingError{fmt.Errorf("%s does not answer as WebHDFS does (%s); check the NameNode's HTTP address", server, text.Printable(status))}
}

// Error passes on nothing that a server says of a token, which may quote it.
func (r *refusal) Error() string {
	switch r.exception {
	case "":
		return fmt.Sprintf("the server answers %d %s", r.status, http.StatusText(r.status))
	case "FileNotFoundException":
		return "no such file or folder in HDFS"
	case "AccessControlException":
		return "HDFS gives no permission (" + strings.TrimPrefix(r.message, "Permission denied: ") + "); ask the owner for access, or work as another user, by HADOOP_USER_NAME or kinit"
	case "SafeModeException":
		return "the NameNode is in safe mode, and changes nothing until it leaves it; Hadoop's own hdfs dfsadmin -safemode wait waits for that"
	case "DSQuotaExceededException", "NSQuotaExceededException", "QuotaByStorageTypeExceededException":
		return "a quota in HDFS is used up (" + r.message + "); remove some files, or have the quota raised"
	case "InvalidToken":
		return "HDFS does not accept the delegation token, which may have expired; run kinit, and then the job again"
	}
	return "HDFS says: " + r.message + " (" + text.Printable(r.exception) + ")"
}

func (r *refusal) Unwrap() error {
	return map[string]error{
		"FileNotFoundException": fs.ErrNotExist, "AccessControlException": fs.ErrPermission,
		"FileAlreadyExistsException": fs.ErrExist, "ParentNotDirectoryException": syscall.ENOTDIR,
	}[r.exception]
}

func isException(err error, names ...string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(names, r.exception)
}

func isStandby(err error) bool {
	return isException(err, "StandbyException", "ObserverRetryOnActiveException")
}

// mayPass reports whether another NameNode, or this one a little later, may do better.
func mayPass(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return isStandby(err) || r.exception == "RetriableException" || r.exception == "" && r.status >= http.StatusInternalServerError
	}
	_, lasting := errors.AsType[lastingError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !lasting && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

// isDataNodesFault reports whether another DataNode may do better. One passes on what the
// NameNode refuses, and calls its own troubles an IOException or the like.
func isDataNodesFault(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.Unwrap() == nil && !strings.Contains(r.exception, "Quota") &&
			!isException(err, "SafeModeException", "InvalidPathException", "PathComponentTooLongException", "IllegalArgumentException")
	}
	return mayPass(err)
}

// pathError gives an error the name that the user knows.
func pathError(op, url string, err error) error {
	if err == nil {
		return nil
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		err = fmt.Errorf("%w; set SSL_CERT_FILE to the cluster's certificate authority, in PEM", err)
	}
	return &fs.PathError{Op: op, Path: url, Err: err}
}
