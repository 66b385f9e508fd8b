use super::*;
use crate::model::settings::ColumnSettings;
use crate::model::{Diagnostic, Diagnostics};
use crate::project::aliases;
use crate::project::table::{FileContent, InputTable};

/// Returns 20 bases that are unique to `seed`.
fn build_sequence(seed: usize) -> String {
    let bits = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..20).map(|index| char::from(b"ACGT"[(bits >> (2 * index)) as usize & 3])).collect()
}

/// Builds a table from `header=generator` pairs. Four consecutive values of `guide_indices` share a gene.
fn build_table(columns: &str, guide_indices: impl Iterator<Item = usize>) -> String {
    let (header, generators): (Vec<_>, Vec<_>) = columns.split(',').map(|pair| pair.split_once('=').unwrap()).unzip();
    let format_row = |(row_index, index): (usize, usize)| {
        let format_cell = |generator: &&str| match *generator {
            "id" => format!("GENE{}_{}", index / 4, index % 4),
            "serial" => format!("s{index}"),
            "gene" => format!("GENE{}", index / 4),
            "exon" => format!("exon{}", index % 23),
            "entrez" => (1000 + index / 4).to_string(),
            "category" => format!("set{}", index % 4),
            "bases" => build_sequence(index),
            "bases2" => build_sequence(index + 1_000_000),
            "context" => format!("AC{}TGG", build_sequence(index)),
            "count" => (row_index * 7919 % 1013).to_string(),
            "row" => row_index.to_string(),
            "half" => (row_index / 100 % 2 * 10).to_string(),
            "quarter" => format!("r{}", row_index / 200),
            constant => constant.to_owned(),
        };
        generators.iter().map(format_cell).collect::<Vec<_>>().join("\t")
    };
    [header.join("\t")].into_iter().chain(guide_indices.enumerate().map(format_row)).collect::<Vec<_>>().join("\n")
}

fn infer_roles(text: &str, kind: TableKind, settings: &ColumnSettings, bins: &[&str]) -> Result<String, Diagnostic> {
    let table = InputTable::read(FileContent::from_text(text), &[aliases::GUIDE, aliases::SEQUENCE])?;
    let bin_names = bins.iter().map(|&name| name.to_owned()).collect();
    let declared_samples = DeclaredSamples { bin_names, ..DeclaredSamples::default() };
    let result = infer_columns(&table, kind, settings, &declared_samples, &mut Diagnostics::default())?;
    Ok(result.columns.iter().map(|column| format!("{:?}", column.role)).collect::<Vec<_>>().join(" "))
}

fn infer_in_mageck_order(text: &str, kind: TableKind) -> Result<String, Diagnostic> {
    infer_roles(text, kind, &ColumnSettings { expects_mageck_order: true, ..ColumnSettings::default() }, &[])
}

#[test]
fn reads_columns_in_the_order_of_mageck_unless_they_contradict_it() {
    use TableKind::{Counts, Library};
    for (kind, columns, expected_roles) in [
        (Counts, "sgRNA=serial,Gene=gene,pos=count,id=count,rep=count", "GuideId Target Sample Sample Sample"),
        (Counts, "x=row,locus=entrez,target=count,start=count", "GuideId Target Sample Sample"),
        (Counts, "sgRNA=serial,name=gene,a=count", "GuideId Target Sample"),
        (Counts, "sgRNA=serial,day0=count,a=count", "GuideId Sample Sample"),
        (Counts, "Gene=gene,sgRNA=serial,a=count", "Target GuideId Sample"),
        (Counts, "sgRNA=serial,Gene=gene,Entrez=entrez,a=count", "GuideId Target Ignored Sample"),
        (Counts, "sgRNA=serial,Gene=gene,pos=row,a=count", "GuideId Target Position Sample"),
        (Counts, "sgRNA=serial,Gene=gene,control=0,a=count", "GuideId Target ControlFlag Sample"),
        (Counts, "sgRNA=serial,chr=category,pos=count,a=count", "GuideId Chromosome Position Sample"),
        (Counts, "sgRNA=serial,seq=bases,Gene=gene,a=count", "GuideId Sequence Target Sample"),
        (Library, "a=row,b=bases,c=entrez", "GuideId Sequence Target"),
        (Library, "id=serial,seq=bases,score=count,symbol=gene", "GuideId Sequence Ignored Target"),
        (Library, "gene=gene,seq=bases,id=serial", "Target Sequence GuideId"),
    ] {
        for row_count in [200, 20_000] {
            let roles = infer_in_mageck_order(&build_table(columns, 0..row_count), kind);
            assert_eq!(roles.as_deref(), Ok(expected_roles), "{columns}, {row_count} rows");
        }
    }
}

#[test]
fn rejects_a_header_that_is_shifted_against_the_rows() {
    for text in ["sgRNA,Gene,a\ng1,A,1,2\ng2,A,3,4\n", "sgRNA,Gene,a,b\ng1,1,2\ng2,3,4\n"] {
        assert_eq!(infer_in_mageck_order(text, TableKind::Counts).unwrap_err().code, "counts::shifted_header");
    }
}

#[test]
fn assigns_library_roles_in_any_row_order_and_table_size() {
    for (columns, expected_roles) in [
        ("id=id,Target=bases,Symbol=gene", "GuideId Sequence Target"),
        ("id=id,Target=bases,locus=gene", "GuideId Sequence Target"),
        ("id=id,Sequence=ACGTACGTACGTACGTAA,oligo=bases,gene=gene", "GuideId Ignored Sequence Target"),
        ("id=id,long=context,short=bases,gene=gene", "GuideId Ignored Sequence Target"),
        ("id=gene,seq=bases,gene=gene", "Ignored Sequence Target"),
        ("name=gene,seq=bases", "Target Sequence"),
        ("Target Gene ID=entrez,Gene Symbol=gene,Transcript=gene,seq=bases", "Ignored Target Ignored Sequence"),
        ("WGE=bases,sgRNA_ID=id,Library=category,Approved_Symbol=gene", "Sequence GuideId Ignored Target"),
        ("id=serial,gene=category,symbol=gene", "GuideId Ignored Target"),
        ("id=serial,gene=category,domain=exon", "GuideId Target Ignored"),
        ("id=serial,Entrez=entrez,seq=bases", "GuideId Target Sequence"),
        ("id=id,part=exon,locus=gene", "GuideId Ignored Target"),
        ("id=id,empty=NA,locus=gene", "GuideId Ignored Target"),
    ] {
        for (row_count, stride) in [(200, 1), (20_000, 1), (20_000, 7919)] {
            let text = build_table(columns, (0..row_count).map(|index| index * stride % row_count));
            let roles = infer_roles(&text, TableKind::Library, &ColumnSettings::default(), &[]);
            assert_eq!(roles.as_deref(), Ok(expected_roles), "{columns}, {row_count} rows, stride {stride}");
        }
    }
}

#[test]
fn distinguishes_samples_from_numeric_annotation() {
    for (columns, bins, expected_roles) in [
        ("guide=id,low=count,pos=count", &["low", "pos"][..], "GuideId Sample Sample"),
        ("guide=id,neg=count,pos=count", &[], "GuideId Sample Sample"),
        ("guide=id,pos=row,r1_neg=count,r1_pos=count", &["neg", "pos"], "GuideId Position Sample Sample"),
        ("guide=id,start=count,end=count", &[], "GuideId Sample Sample"),
        ("guide=id,chr=chr1,start=row,end=row,a=count", &[], "GuideId Chromosome Position Ignored Sample"),
        ("X=row,guide=id,gene=gene,Gene ID=entrez,a=count,b=NA", &[], "Ignored GuideId Target Ignored Sample Ignored"),
        ("Construct Barcode=bases,Construct IDs=serial,a=count", &[], "Sequence GuideId Sample"),
        ("Construct Barcode=bases,Construct IDs=gene,a=count", &[], "Sequence Target Sample"),
    ] {
        let roles = infer_roles(&build_table(columns, 0..200), TableKind::Counts, &ColumnSettings::default(), bins);
        assert_eq!(roles.as_deref(), Ok(expected_roles), "{columns}");
    }
}

#[test]
fn finds_any_column_that_separates_experiments() {
    let columns = "gid=id,element=gene,set=category,dose=half,expt=quarter,batch=quarter,low=count";
    let text = build_table(columns, (0..400).map(|index| index % 100));
    let roles = infer_roles(&text, TableKind::Counts, &ColumnSettings::default(), &["low"]);
    assert_eq!(roles.as_deref(), Ok("GuideId Target Ignored Screen Replicate Ignored Sample"));
}

#[test]
fn ambiguous_columns_are_an_error_that_a_setting_resolves() {
    let text = build_table("id=serial,left=bases,right=bases2,locus=gene,part=exon", 0..200);
    let mut settings = ColumnSettings::default();
    let infer_with = |settings: &ColumnSettings| infer_roles(&text, TableKind::Library, settings, &[]);
    let message = infer_with(&settings).unwrap_err().to_string();
    assert!(message.contains("`left`, `right`") && message.contains("Set `sequence`"), "{message}");
    (settings.sequence, settings.element) = (Some("right".to_owned()), Some("part".to_owned()));
    assert_eq!(infer_with(&settings).as_deref(), Ok("GuideId Ignored Sequence Ignored Target"));

    let text = build_table("id=serial,locus=gene,part=exon", 0..200);
    let infer_with = |settings: &ColumnSettings| infer_roles(&text, TableKind::Library, settings, &[]);
    assert_eq!(infer_with(&ColumnSettings::default()).unwrap_err().code, "columns::ambiguous_role");
    settings.element = Some(String::new());
    assert_eq!(infer_with(&settings).as_deref(), Ok("GuideId Ignored Ignored"));
}

#[test]
fn finds_the_ids_and_genes_of_other_read_counters() {
    for (columns, expected_roles) in [
        (
            "Geneid=id,Chr=id,Start=1,End=20,Strand=+,Length=20,a=count",
            "GuideId Ignored Ignored Ignored Ignored Ignored Sample",
        ),
        ("guide=id,a=count,batch=exon", "GuideId Sample Ignored"),
        ("guide=id,a=count,locus=gene", "GuideId Sample Target"),
        ("Construct=count,Gene=gene,a=count", "GuideId Target Sample"),
    ] {
        let roles = infer_roles(&build_table(columns, 0..400), TableKind::Counts, &ColumnSettings::default(), &[]);
        assert_eq!(roles.unwrap(), expected_roles);
    }
}
