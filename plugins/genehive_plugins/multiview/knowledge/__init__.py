"""View 2: from the files that users download to a folder that holds IntDis."""
