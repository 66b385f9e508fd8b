//! Two users with umask 022 share one group-writable project.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use guidewatch::internal::simulate::ScreenKind;
use pty_process::blocking::Command;

use crate::support::{TestProject, build_small_spec, wait_until};
use crate::terminal::Terminal;

const SHARED_GROUP_ID: u32 = 60_000;
const FIRST_USER_ID: u32 = 60_001;
const SECOND_USER_ID: u32 = 60_002;

/// Each user has a private primary group, and the shared group as a supplementary one.
fn start_workbench_as(user_id: u32, project: &TestProject) -> Terminal {
    let script =
        format!("umask 022; exec setpriv --reuid {user_id} --regid {user_id} --groups {SHARED_GROUP_ID} ../guidewatch");
    let mut terminal = Terminal::spawn_command(Command::new("sh").args(["-c", &script]), &project.root, [120, 30]);
    terminal.wait_for_text("Hits at FDR");
    terminal
}

fn exclude_guide(terminal: &mut Terminal, guide: &str) {
    terminal.send_keys(&format!(":{guide}\rxreason\r"));
    terminal.wait_for_text("u undoes it");
}

fn wait_for_saved_exclusions(project: &TestProject, expected_count: usize) {
    wait_until("saved results", || {
        project.get_path("results/run.json").exists() && {
            let manifest = project.read_manifest("results");
            manifest["stale"] == false && manifest["exclusions"].as_array().map(Vec::len) == Some(expected_count)
        }
    });
}

#[test]
#[ignore = "needs root, to change the user id"]
fn second_user_excludes_takes_over_and_saves() {
    for project_mode in [0o2775, 0o775] {
        let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
        fs::copy(env!("CARGO_BIN_EXE_guidewatch"), project.get_path("../guidewatch")).unwrap();
        fs::set_permissions(project.get_path(".."), Permissions::from_mode(0o755)).unwrap();
        chown(&project.root, Some(FIRST_USER_ID), Some(SHARED_GROUP_ID)).unwrap();
        fs::set_permissions(&project.root, Permissions::from_mode(project_mode)).unwrap();

        let mut first = start_workbench_as(FIRST_USER_ID, &project);
        exclude_guide(&mut first, "g001");
        wait_for_saved_exclusions(&project, 1);
        let mut second = start_workbench_as(SECOND_USER_ID, &project);
        exclude_guide(&mut second, "g002");
        wait_for_saved_exclusions(&project, 2);
        assert_eq!(project.get_path("results/hits.tsv").metadata().unwrap().uid(), FIRST_USER_ID);

        drop(first);
        project.edit_table("exclusions.tsv", |rows| drop(rows.remove(1)));
        wait_for_saved_exclusions(&project, 1);
        for name in ["results/hits.tsv", "results/run.json", "exclusions.tsv"] {
            let metadata = project.get_path(name).metadata().unwrap();
            let ownership = (metadata.uid(), metadata.gid(), metadata.mode() & 0o777);
            assert_eq!(ownership, (SECOND_USER_ID, SHARED_GROUP_ID, 0o664), "{name}");
        }
        second.send_keys("q");
        assert_eq!(second.wait_for_exit(), Some(0));
    }
}
