# Mapper: prints each word of its input, in lower case, with the name of its file.
BEGIN { name = ENVIRON["mapreduce_map_input_file"]; sub(/.*\//, "", name) }

{
    n = split(tolower($0), words, /[^a-z]+/)
    for (i = 1; i <= n; i++)
        if (words[i] != "")
            print words[i] "\t" name
}
