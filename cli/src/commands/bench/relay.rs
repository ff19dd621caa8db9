//! What one coordinator can relay for a team: real connections that trade notes as fast as they can.

use std::time::{Duration, Instant};

use qfarm_client::{Credentials, Error, Result};
use qfarm_kinds::team::NOTE_BYTES;
use qfarm_kinds::{Control, Equipment, Workbench, self_test};
use qfarm_proto::Connection;
use qfarm_proto::pb::{
    AnalyzeQuestion, Game, JoinRequest, LeaseRequest, Mail, SelfTestRequest, ShareRequest,
    SubmitRequest,
};
use qfarm_text::figures::magnitude;
use tokio::task::JoinSet;

use super::process::{Background, Run};
use super::row::Row;

const TIME: Duration = Duration::from_secs(2);

/// So many connections, each of which sends so many notes at a time.
#[derive(Clone, Copy)]
struct Load {
    workers: usize,
    notes: usize,
}

const LOADS: [Load; 4] = [
    Load { workers: 16, notes: 1 },
    Load { workers: 16, notes: 256 },
    Load { workers: 128, notes: 1 },
    Load { workers: 128, notes: 16 },
];

pub(super) async fn measure() -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for load in LOADS {
        rows.push(under(load).await?);
    }
    Ok(rows)
}

async fn under(Load { workers, notes }: Load) -> Result<Row> {
    let store = tempfile::tempdir().map_err(Error::failed)?;
    let coordinator = Background::coordinator(store.path(), "127.0.0.1:0")?;
    let connect = || qfarm_client::connect(&coordinator.announced, &Credentials::default(), &[]);
    let client = connect()?;
    let question = AnalyzeQuestion { game: Some(Game::default()), ..AnalyzeQuestion::default() };
    client
        .jobs()
        .submit(SubmitRequest { question: Some(question.into()), ..SubmitRequest::default() })
        .await?;

    let application = application(&client).await?;
    let mut members = Vec::new();
    for number in 0..workers {
        let connection = connect()?;
        let request = JoinRequest { name: format!("relay-{number}"), ..application.clone() };
        let mut share = seat(&connection, request).await?;
        share.mail = Some(Mail { notes: vec![0; notes * NOTE_BYTES], ..Mail::default() });
        members.push((connection, share));
    }

    let began = Instant::now();
    let mut trades = JoinSet::new();
    for (connection, share) in members {
        trades.spawn(async move {
            let mut delivered = Vec::new();
            while began.elapsed() < TIME {
                delivered.push(
                    connection.work().share(share.clone()).await?.get_ref().notes.len()
                        / NOTE_BYTES,
                );
            }
            Ok::<_, Error>(delivered)
        });
    }
    let delivered = trades.join_all().await.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let run = Run { time: began.elapsed(), ..Run::default() };
    let [exchanges, delivered] = [delivered.len(), delivered.iter().sum()]
        .map(|count| count as f64 / run.time.as_secs_f64());
    let remark =
        format!("{} exchanges/s, {} notes/s delivered", magnitude(exchanges), magnitude(delivered));
    Ok(Row::new(format!("{workers} connections, {notes} notes at a time"), &run)
        .beside(exchanges, remark))
}

/// What a worker joins with, but for its name.
pub(super) async fn application(client: &Connection) -> Result<JoinRequest> {
    let equipment = Equipment::new(1, 0);
    let methods = Vec::from_iter(self_test::offer(&equipment).into_iter().map(i32::from));
    let exam = client.work().self_test(SelfTestRequest { methods: methods.clone() }).await?;
    let workbench = Workbench::new(equipment);
    let answers = exam.get_ref().tasks.iter().map(|task| workbench.answer(task, &Control::new()));
    Ok(JoinRequest {
        rules_version: qfarm_rules::RULES_VERSION,
        methods,
        self_test: answers.collect::<Result<_, _>>().map_err(Error::failed)?,
        ..JoinRequest::default()
    })
}

/// Joins, and waits for a place in the team.
async fn seat(connection: &Connection, request: JoinRequest) -> Result<ShareRequest> {
    let session = connection.work().join(request).await?.get_ref().session;
    loop {
        let reply = connection.work().lease(LeaseRequest { session }).await?;
        if let Some(task) = reply.get_ref().tasks.first() {
            let job = task.ticket.as_ref().map_or(0, |ticket| ticket.job);
            return Ok(ShareRequest { session, job, era: task.era, mail: None });
        }
    }
}
