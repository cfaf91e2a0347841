//! Reads and parses the package that is asked for, and then what its files import.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rustc_hash::FxHashMap;

use super::listing::{Listed, Toolchain, UNSTATED_VERSION, go_root, minor_version};
use super::text::Contents;
use super::{
    Error, GO_VERSION, Package, PackageId, Position, RUNTIME, Result, Sources, UNSAFE, overlay,
    test_main,
};

/// What to compile.
#[derive(Clone, Copy)]
pub enum Request<'a> {
    /// The files of one package.
    Files(&'a [PathBuf]),
    /// A package, by its folder or import path.
    Package(&'a str),
    /// A program that runs a package's tests and examples, and perhaps its benchmarks.
    Tests {
        package: &'a str,
        has_benchmarks: bool,
    },
}

struct Loader<'a> {
    sources: &'a mut Sources,
    toolchain: &'a Toolchain,
    listed: FxHashMap<String, Listed>,
    ids: FxHashMap<String, PackageId>,
    go_root: PathBuf,
    errors: Vec<Error>,
}

/// The sources that could be read, and whatever is wrong with them.
pub fn load(request: Request, toolchain: &Toolchain) -> (Sources, Vec<Error>) {
    let mut sources = Sources::default();
    let mut loader = Loader {
        sources: &mut sources,
        toolchain,
        listed: FxHashMap::default(),
        ids: FxHashMap::default(),
        go_root: PathBuf::new(),
        errors: Vec::new(),
    };
    let outcome = loader.load(request);
    let mut errors = loader.errors;
    errors.extend(outcome.err());
    (sources, errors)
}

impl Loader<'_> {
    fn load(&mut self, request: Request) -> Result<()> {
        for (id, path) in [(UNSAFE, "unsafe"), (RUNTIME, "runtime")] {
            assert_eq!(self.add_ours(path), id);
        }
        self.sources.root = match request {
            Request::Files(paths) => self.add_lone_files(paths)?,
            Request::Package(pattern) => self.add_root(pattern)?,
            Request::Tests {
                package,
                has_benchmarks,
            } => self.add_tests(package, has_benchmarks)?,
        };
        if !self.errors.is_empty() {
            return Ok(());
        }
        self.list_imports()?;
        self.describe_installation()?;
        let mut next = 0;
        while next < self.sources.files.len() {
            self.follow_imports(next);
            next += 1;
        }
        if self.errors.is_empty() {
            self.sources.order = initialization_order(self.sources);
        }
        Ok(())
    }

    /// Lists packages, and gives the paths of those that the patterns name.
    fn list(&mut self, patterns: &[&str]) -> Result<Vec<String>> {
        let (all, mut named) = (self.toolchain.list(patterns)?, Vec::new());
        self.go_root = go_root(&all);
        for listed in all {
            let path = listed.text("ImportPath").to_owned();
            named.extend((!listed.is("DepOnly") && path != "unsafe").then(|| path.clone()));
            self.listed.entry(path).or_insert(listed);
        }
        Ok(named)
    }

    /// Lists what the files so far import, unless that is known.
    fn list_imports(&mut self) -> Result<()> {
        let imports = self
            .sources
            .files
            .iter()
            .filter_map(|it| it.syntax)
            .flat_map(|it| &it.imports);
        let is_unknown =
            |path: &&str| !self.listed.contains_key(*path) && !self.ids.contains_key(*path);
        let paths = imports.map(|it| &*it.path).filter(|it| is_import_path(it));
        let mut wanted = BTreeSet::from_iter(paths.filter(is_unknown));
        if wanted.is_empty() {
            return Ok(());
        }
        wanted.extend(overlay::IMPORTED);
        self.list(&Vec::from_iter(wanted)).map(drop)
    }

    /// Gives the runtime the constants for `GOROOT` and `Version`.
    fn describe_installation(&mut self) -> Result<()> {
        let version =
            fs::read_to_string(self.go_root.join("VERSION")).unwrap_or(format!("go1.{GO_VERSION}"));
        let [root, version] = [
            &self.go_root.to_string_lossy(),
            version.lines().next().unwrap_or_default(),
        ]
        .map(test_main::quoted);
        let text = format!("package runtime\nconst goRoot, goVersion = {root}, {version}").leak();
        self.sources.add_file(
            RUNTIME,
            "installation.go".to_owned(),
            Contents::Ours(text),
            GO_VERSION,
        )
    }

    fn add_package(&mut self, package: Package) -> PackageId {
        self.ids
            .insert(package.path.clone(), self.sources.packages.len());
        self.sources.packages.push(package);
        self.sources.packages.len() - 1
    }

    /// Adds a package that has only files of ours.
    fn add_ours(&mut self, path: &str) -> PackageId {
        let name = path.rsplit('/').next().unwrap_or(path).to_owned();
        let id = self.add_package(Package {
            path: path.to_owned(),
            name,
            is_standard: true,
            ..Package::default()
        });
        self.add_overlay(id);
        id
    }

    fn add_overlay(&mut self, package: PackageId) {
        for (path, text) in overlay::files(&self.sources.packages[package].path.clone()) {
            let outcome = self
                .sources
                .add_file(package, path, Contents::Ours(text), GO_VERSION);
            self.errors.extend(outcome.err());
        }
    }

    fn add_saved(&mut self, package: PackageId, path: &Path, version: u32) {
        let shown = path.display().to_string();
        let outcome = match fs::read(path) {
            Ok(bytes) => self
                .sources
                .add_file(package, shown, Contents::Saved(bytes), version),
            Err(error) => Err(Error::new(format!("{shown}: {error}"))),
        };
        self.errors.extend(outcome.err());
    }

    fn add_lone_files(&mut self, paths: &[PathBuf]) -> Result<PackageId> {
        let folder = paths[0].parent().unwrap_or(Path::new("")).to_owned();
        let id = self.add_package(Package {
            path: "main".to_owned(),
            folder,
            is_checked_whole: true,
            ..Package::default()
        });
        let version = module_version(&paths[0]).unwrap_or(GO_VERSION);
        paths
            .iter()
            .for_each(|path| self.add_saved(id, path, version));
        let files =
            &self.sources.files[self.sources.packages[id].files.first().map_or(0, |&it| it)..];
        let own = Vec::from_iter(
            files
                .iter()
                .filter(|it| it.package == id)
                .filter_map(|it| it.syntax),
        );
        self.sources.packages[id].name = own.first().map_or("", |it| it.package.text).to_owned();
        let embeds = own
            .iter()
            .flat_map(|it| &it.directives)
            .any(|it| it.text.starts_with("go:embed"));
        // Only `go list` knows what the patterns match.
        if self.errors.is_empty() && embeds {
            let names = Vec::from_iter(paths.iter().map(|it| it.to_string_lossy()));
            let listed = self
                .toolchain
                .list_files(&Vec::from_iter(names.iter().map(|it| &**it)))?;
            self.sources.packages[id].embedded.extend(
                listed
                    .iter()
                    .flat_map(|it| it.names("EmbedFiles"))
                    .map(str::to_owned),
            );
        }
        Ok(id)
    }

    /// The import path of the one package that a pattern names.
    fn find(&mut self, pattern: &str) -> Result<String> {
        let named = self.list(&[&[pattern][..], &overlay::IMPORTED].concat())?;
        let is_asked =
            |path: &&String| *path == pattern || !overlay::IMPORTED.contains(&path.as_str());
        match Vec::from_iter(named.iter().filter(is_asked))[..] {
            [path] => Ok(path.clone()),
            _ => Err(Error::new(format!(
                "{pattern} has to name exactly one package"
            ))),
        }
    }

    fn add_root(&mut self, pattern: &str) -> Result<PackageId> {
        let path = self.find(pattern)?;
        let id = self.add_listed(&path).map_err(Error::new)?;
        if self.sources.packages[id].name == "main" {
            self.sources.packages[id].path = "main".to_owned();
        }
        Ok(id)
    }

    fn add_tests(&mut self, pattern: &str, has_benchmarks: bool) -> Result<PackageId> {
        let path = self.find(pattern)?;
        let tested = self.add_listed(&path).map_err(Error::new)?;
        let Package {
            name,
            folder,
            is_standard,
            is_checked_whole,
            ..
        } = &self.sources.packages[tested];
        let external = self.add_package(Package {
            path: format!("{path}_test"),
            name: format!("{name}_test"),
            folder: folder.clone(),
            is_standard: *is_standard,
            is_checked_whole: *is_checked_whole,
            ..Package::default()
        });
        self.add_listed_files(tested, &path, "Test");
        self.add_listed_files(external, &path, "XTest");
        let text = test_main::write(self.sources, [tested, external], has_benchmarks).leak();
        let name = "main".to_owned();
        let main = self.add_package(Package {
            path: format!("{path}.test"),
            name,
            ..Package::default()
        });
        self.sources.add_file(
            main,
            "_testmain.go".to_owned(),
            Contents::Ours(text),
            GO_VERSION,
        )?;
        Ok(main)
    }

    /// Adds a package that `go list` has been asked about, or says why it cannot be compiled.
    fn add_listed(&mut self, path: &str) -> std::result::Result<PackageId, String> {
        if let Some(&id) = self.ids.get(path) {
            return Ok(id);
        }
        if overlay::REPLACED.contains(&path) {
            return Ok(self.add_ours(path));
        }
        let listed = match self.listed.get(path) {
            _ if path == "C" => return Err(NO_CGO.to_owned()),
            Some(listed) if is_import_path(path) => listed,
            _ => return Err(format!("there is no package {path}")),
        };
        let is_standard = listed.is("Standard");
        match listed.error() {
            Some(_) if uses_cgo(listed) => return Err(NO_CGO.to_owned()),
            // The parser will find a syntax error again, and place it.
            Some(error) if !error.starts_with("expected ") => return Err(error.to_owned()),
            _ => {}
        }
        if !is_standard && let Some(file) = listed.names("SFiles").next() {
            return Err(format!(
                "{path} has Go assembly in {file}, which is not supported; write it in Go under the tag purego"
            ));
        }
        let id = self.add_package(Package {
            path: path.to_owned(),
            name: listed.text("Name").to_owned(),
            folder: listed.text("Dir").into(),
            is_standard,
            is_checked_whole: !is_standard && (listed.is_in_main_module() || !listed.is("DepOnly")),
            ..Package::default()
        });
        self.add_listed_files(id, path, "");
        if is_standard {
            self.add_overlay(id);
        }
        Ok(id)
    }

    /// Adds the files of one kind: `Test`, `XTest` or the usual ones.
    fn add_listed_files(&mut self, package: PackageId, path: &str, kind: &str) {
        let listed = &self.listed[path];
        let (folder, version) = (Path::new(listed.text("Dir")), listed.version());
        let embedded = listed
            .names(&format!("{kind}EmbedFiles"))
            .map(str::to_owned);
        self.sources.packages[package].embedded.extend(embedded);
        let paths = Vec::from_iter(
            listed
                .names(&format!("{kind}GoFiles"))
                .map(|it| folder.join(it)),
        );
        paths
            .iter()
            .for_each(|it| self.add_saved(package, it, version));
    }

    fn follow_imports(&mut self, index: usize) {
        let file = &self.sources.files[index];
        let (importer, is_ours) = (
            self.sources.packages[file.package].path.clone(),
            file.is_ours,
        );
        let is_trusted = is_ours || self.sources.packages[file.package].is_standard;
        for import in file
            .syntax
            .iter()
            .flat_map(|it| &it.imports)
            .collect::<Vec<&'static _>>()
        {
            let path = self
                .listed
                .get(&importer)
                .map_or(&*import.path, |it| it.imported(&import.path))
                .to_owned();
            let outcome = self
                .add_listed(&path)
                .and_then(|id| match &self.sources.packages[id] {
                    it if it.is_standard
                        && !is_trusted
                        && it.path.split('/').any(|it| it == "internal") =>
                    {
                        Err(format!("use of internal package {path} not allowed"))
                    }
                    it if it.name == "main" && !is_ours && !importer.ends_with("_test") => {
                        Err(format!("{path} is a program, not an importable package"))
                    }
                    _ => Ok(id),
                });
            match outcome {
                Ok(id) => self.sources.files[index].imports.push(id),
                Err(reason) => self.fail(import.position, reason),
            }
        }
    }

    fn fail(&mut self, position: Position, reason: String) {
        self.errors.push(Error::at(position, reason));
    }
}

const NO_CGO: &str = "cgo is not supported; give the package files for the build tag !cgo";

fn uses_cgo(listed: &Listed) -> bool {
    let folder = Path::new(listed.text("Dir"));
    let imports_c =
        |name| fs::read_to_string(folder.join(name)).is_ok_and(|it| it.contains("import \"C\""));
    listed.names("IgnoredGoFiles").any(imports_c)
}

/// Whether `go list` would take a path for one package, and not for a pattern, a folder or a file.
fn is_import_path(path: &str) -> bool {
    !path.starts_with(['.', '/'])
        && !path.contains("...")
        && !matches!(path, "C" | "all" | "cmd" | "main" | "std" | "tool" | "work")
}

/// The version in the `go.mod` of the module that a file lies in.
fn module_version(file: &Path) -> Option<u32> {
    let path = env::current_dir().ok()?.join(file);
    let text = path
        .ancestors()
        .find_map(|folder| fs::read_to_string(folder.join("go.mod")).ok())?;
    let stated = text
        .lines()
        .find_map(|line| minor_version(line.trim().strip_prefix("go ")?.trim()));
    Some(stated.unwrap_or(UNSTATED_VERSION))
}

/// Again and again, the first package by path whose imports have all come. Our files' imports do not
/// count: they form cycles, and need no variable that code initializes.
fn initialization_order(sources: &Sources) -> Vec<PackageId> {
    let count = sources.packages.len();
    let (mut awaited, mut importers) = (vec![0; count], vec![Vec::new(); count]);
    for file in sources
        .files
        .iter()
        .filter(|it| !it.is_ours || it.package == sources.root)
    {
        awaited[file.package] += file.imports.len();
        file.imports
            .iter()
            .for_each(|&it| importers[it].push(file.package));
    }
    let rank = |id: PackageId| {
        (
            id != RUNTIME,
            id == sources.root,
            &sources.packages[id].path,
            id,
        )
    };
    let mut ready = BTreeSet::from_iter((0..count).filter(|&it| awaited[it] == 0).map(rank));
    let mut order = Vec::new();
    while let Some((.., id)) = ready.pop_first() {
        order.push(id);
        for &importer in &importers[id] {
            awaited[importer] -= 1;
            ready.extend((awaited[importer] == 0).then(|| rank(importer)));
        }
    }
    // A package's own tests may import one that imports it.
    order.extend(
        (0..count)
            .filter(|&it| awaited[it] > 0 && it != sources.root)
            .rev(),
    );
    order.extend((awaited[sources.root] > 0).then_some(sources.root));
    order
}
