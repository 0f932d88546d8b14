# keep_reports.sh STARTED FOLDER: copies the reports that are newer than STARTED into FOLDER.
# In an isolation, what Maven and Gradle wrote inside the project is gone when the check ends.
find . \( -name '.?*' -o -name node_modules \) -prune -o \
  -type f -name 'TEST-*.xml' -newer "$1" -cnewer "$1" \
  -exec sh -c 'for file; do mkdir -p "$0/${file%/*}" && cp "$file" "$0/$file"; done' "$2" {} +
