version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    misspell:
      ignore-rules: [adres]
    # The import table of docs/architecture.md. A rule lists all of this module that its files may import:
    # a name with $ is one package, and one with / is all below it. scripts/check-import-rules tests these rules.
    depguard:
      rules:
        plumbing:
          files: ["${base-path}/internal/{diag,enum,textfile,tomlfile,locate,outfile,sample,slurm}/**", "${base-path}/archs/**", "!$test"]
          allow: [cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/textfile$]
          <<: &nothing-else
            list-mode: lax
            deny: [{pkg: cgramap, desc: see the packages in docs/architecture.md}]
        opgraph:
          files: ["${base-path}/opgraph/**", "!$test"]
          allow: [cgramap/opgraph/, cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/sample$]
          <<: *nothing-else
        frontend:
          files: ["${base-path}/frontend/**", "!$test"]
          allow: [cgramap/frontend/, cgramap/internal/pricing$, cgramap/internal/sample$, cgramap/opgraph$, cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/textfile$]
          <<: *nothing-else
        arch:
          files: ["${base-path}/arch/**", "!$test"]
          allow: [cgramap/opgraph$, cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/tomlfile$]
          <<: *nothing-else
        problem:
          files: ["${base-path}/internal/{fabric,loop,pricing}/**", "!$test"]
          allow: [cgramap/opgraph$, cgramap/arch$, cgramap/internal/fabric$]
          <<: *nothing-else
        schedule:
          files: ["${base-path}/internal/schedule/**", "!$test"]
          allow: [cgramap/opgraph$, cgramap/arch$, cgramap/internal/diag$, cgramap/internal/fabric$, cgramap/internal/loop$]
          <<: *nothing-else
        mapper:
          files: ["${base-path}/mapper/**", "!$test"]
          allow: [cgramap/mapper/, cgramap/opgraph$, cgramap/arch$, cgramap/archs$, cgramap/internal/schedule$, cgramap/internal/diag$, cgramap/internal/enum$,
            cgramap/internal/fabric$, cgramap/internal/loop$, cgramap/internal/pricing$, cgramap/internal/textfile$]
          <<: *nothing-else
        sim:
          files: ["${base-path}/sim/**", "!$test"]
          allow: [cgramap/opgraph$, cgramap/arch$]
          <<: *nothing-else
        hardware:
          files: ["${base-path}/internal/{rtl,signals,area}/**", "!$test"]
          allow: [cgramap/opgraph$, cgramap/arch$, cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/signals$]
          <<: *nothing-else
        root:
          files: ["${base-path}/*.go", "!$test"]
          allow: [cgramap/opgraph$, cgramap/frontend$, cgramap/arch$, cgramap/archs$, cgramap/mapper$, cgramap/sim$,
            cgramap/internal/area$, cgramap/internal/diag$, cgramap/internal/locate$, cgramap/internal/pricing$, cgramap/internal/rtl$, cgramap/internal/signals$,
            cgramap/internal/textfile$]
          <<: *nothing-else
        sweep:
          files: ["${base-path}/sweep/**", "${base-path}/internal/explore/**", "!$test"]
          allow: [cgramap$, cgramap/opgraph$, cgramap/frontend$, cgramap/arch$, cgramap/archs$, cgramap/mapper$, cgramap/sim$,
            cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/explore$, cgramap/internal/locate$, cgramap/internal/outfile$,
            cgramap/internal/slurm$, cgramap/internal/textfile$, cgramap/internal/tomlfile$]
          <<: *nothing-else
        report:
          files: ["${base-path}/report/**", "${base-path}/internal/layout/**", "!$test"]
          allow: [cgramap$, cgramap/opgraph$, cgramap/frontend$, cgramap/arch$, cgramap/archs$, cgramap/mapper$, cgramap/sim$,
            cgramap/sweep$, cgramap/internal/diag$, cgramap/internal/explore$, cgramap/internal/fabric$, cgramap/internal/layout$]
          <<: *nothing-else
        command:
          files: ["${base-path}/cmd/**", "!$test"]
          allow: [cgramap$, cgramap/opgraph$, cgramap/frontend$, cgramap/arch$, cgramap/archs$, cgramap/mapper$, cgramap/sim$,
            cgramap/sweep$, cgramap/report$, cgramap/internal/diag$, cgramap/internal/enum$, cgramap/internal/explore$,
            cgramap/internal/layout$, cgramap/internal/outfile$, cgramap/internal/rtl$, cgramap/internal/slurm$, cgramap/internal/textfile$]
          <<: *nothing-else
        development:
          files: ["${base-path}/internal/{areafit,bench,browsertest,differ,gcctest,graphtest,outside,shapes}/**", "!$test"]
          allow: [cgramap$, cgramap/opgraph$, cgramap/frontend$, cgramap/arch$, cgramap/archs$, cgramap/mapper$, cgramap/sim$,
            cgramap/sweep$, cgramap/internal/]
          <<: *nothing-else
        sim-and-its-tests:
          files: ["${base-path}/sim/**"]
          deny:
            - {pkg: cgramap/mapper, desc: &bits-only "the simulator sees only the machine, the configuration and memory"}
            - {pkg: cgramap/internal/schedule, desc: *bits-only}
            - {pkg: cgramap/frontend, desc: *bits-only}
        c-parser:
          files: ["$all", "!${base-path}/frontend/internal/cfront/**"]
          deny: [{pkg: modernc.org/cc, desc: only frontend/internal/cfront sees cc's types}]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
