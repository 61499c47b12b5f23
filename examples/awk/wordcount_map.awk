# Mapper: prints each word of its input, in lower case, with a count of 1.
{
    n = split(tolower($0), words, /[^a-z]+/)
    for (i = 1; i <= n; i++)
        if (words[i] != "")
            print words[i] "\t1"
}
