runtime_files +=
