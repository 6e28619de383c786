//! The memory that Linux's control groups leave to this process. A scheduler such as Slurm or systemd
//! sets its limit on one of the groups above the process's own, and not on the root.

use std::fs::read_to_string;
use std::path::Path;

/// The least room in any group on the path from the process's own, in the file system at `root`.
pub fn room(root: &Path) -> Option<u64> {
    let memberships = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let of_hierarchy = |line: &str| {
        let (controllers, own) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, limit, used) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max", "anon"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss")
            }
            _ => return None,
        };
        let folders = Path::new(own).ancestors().map(|group| root.join(mount).join(group));
        folders.filter_map(|folder| room_in(&folder, limit, used)).min()
    };
    memberships.lines().filter_map(of_hierarchy).min()
}

/// Cached files give way, so only the entry for anonymous memory counts as `used`.
fn room_in(folder: &Path, limit: &str, used: &str) -> Option<u64> {
    let limit: u64 = read_to_string(folder.join(limit)).ok()?.trim().parse().ok()?;
    let statistics = read_to_string(folder.join("memory.stat")).unwrap_or_default();
    let entry =
        statistics.lines().filter_map(|line| line.split_once(' ')).find(|own| own.0 == used);
    Some(limit.saturating_sub(entry.and_then(|own| own.1.parse().ok()).unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use std::fs::{create_dir_all, remove_dir_all, write};

    use super::room;

    #[test]
    fn the_tightest_group_on_the_path_decides() {
        let root = std::env::temp_dir().join(format!("isingrs-cgroup-{}", std::process::id()));
        let put = |path: &str, text: &str| {
            create_dir_all(root.join(path).parent().unwrap()).unwrap();
            write(root.join(path), text).unwrap();
        };
        put("proc/self/cgroup", "0::/slurm/job/step\n");
        put("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
        put("sys/fs/cgroup/other/memory.max", "1\n");
        assert_eq!(room(&root), None);
        put("sys/fs/cgroup/memory.max", "9000\n");
        put("sys/fs/cgroup/slurm/job/memory.max", "1000\n");
        put("sys/fs/cgroup/slurm/job/memory.stat", "anon_thp 7\nanon 300\nfile 600\n");
        assert_eq!(room(&root), Some(700));

        put("proc/self/cgroup", "5:cpu:/a\n4:cpuacct,memory:/a/b\n");
        put("sys/fs/cgroup/memory/a/memory.limit_in_bytes", "500\n");
        put("sys/fs/cgroup/memory/a/memory.stat", "rss 1\ntotal_rss 100\n");
        assert_eq!(room(&root), Some(400));
        remove_dir_all(root).unwrap();
    }
}
